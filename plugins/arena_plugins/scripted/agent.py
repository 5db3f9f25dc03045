"""A strong reference for each one-player or team game. It reads the state, not the observation."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game
from arena_plugins.scripted import flappy, minecraft, pursuit, twenty48, zelda

_SCRATCH_STATES = 64  # More than any of the searches needs.


class Scripted(arena.Agent):
    """`depth` is how many moves ahead it looks in 2048; the other games ignore it."""

    def __init__(self, game: Game, depth: Annotated[int, Field(ge=1, le=4)] = 2) -> None:
        self.game = game
        self.scratch = game.blank_states(_SCRATCH_STATES)
        players: dict[str, tuple[Callable[..., None], tuple[int, ...]]] = {
            "flappy": (flappy.choose, ()),
            "2048": (twenty48.choose, (depth,)),
            "zelda": (zelda.choose, (game.rules.max_steps,)),
            "minecraft": (minecraft.choose, ()),
            "pursuit": (pursuit.choose, ()),
        }
        self.choose, self.settings = players[game.name]
        if depth > 2:
            self.batch_size = 16  # Ctrl-C waits for a whole batch of these slow searches.

    def act(self, batch: arena.Batch) -> Array:
        actions = np.zeros(len(batch), np.int64)
        self.choose(self.game, batch.states, self.scratch, actions, *self.settings)
        return actions
