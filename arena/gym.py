"""Importing this registers every installed game with Gymnasium, as in `arena/MyGame-v0`."""

import re

import gymnasium

from arena.plugins.registry import registry

__all__: list[str] = []


def _register(game: str) -> None:
    name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", game))
    # A name that two plugins offer is refused, with both named, when it is made.
    if f"arena/{name}-v0" not in gymnasium.registry:
        gymnasium.register(
            f"arena/{name}-v0",
            entry_point="arena.interop.single:GameEnv",
            vector_entry_point="arena.interop.vector:GameVectorEnv",
            kwargs={"game": game},
        )


for _, _spec in registry().games:
    _register(_spec.name)
