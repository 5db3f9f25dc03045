"""Checks a PLE game's name and its own options, which are its constructor's parameters."""

import inspect
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import Field

import arena
from arena_games.foreign.options import checked_option, hint, refuse_unknown
from arena_games.ple.private_copy import private_ple

GAMES = (
    *("Catcher", "FlappyBird", "MonsterKong", "Pixelcopter", "Pong"),
    *("PuckWorld", "RaycastMaze", "Snake", "WaterWorld"),
)
_SIDE = Annotated[int, Field(ge=48, le=1024)]
_COUNT = Annotated[int, Field(ge=1, le=100)]
_RATIO = Annotated[float, Field(gt=0, le=100)]
_LIMITS = {
    "width": _SIDE,
    "height": _SIDE,
    "pipe_gap": Annotated[int, Field(ge=25, le=320)],
    "init_length": Annotated[int, Field(ge=2, le=20)],
    "map_size": Annotated[int, Field(ge=6, le=100)],
}


def check_game(name: str) -> str:
    """PLE's spelling of a name typed in any case."""
    for game in GAMES:
        if game.lower() == name.lower():
            return game
    if not name:
        raise arena.InputError(f"name a PLE game, as in ple:Catcher; there are {', '.join(GAMES)}")
    raise arena.InputError(f"unknown PLE game '{name}'; {hint(name, GAMES)}")


def check_options(game: str, given: Mapping[str, Any], others: Collection[str]) -> dict[str, Any]:
    """`others` are the bridge's own options, which may be what a mistyped name meant."""
    parameters = inspect.signature(getattr(private_ple().games, game)).parameters
    kinds: dict[str, Any] = {
        name: _LIMITS.get(name, _COUNT if isinstance(parameter.default, int) else _RATIO)
        for name, parameter in parameters.items()
        if isinstance(parameter.default, int | float)
    }
    owner = f"ple:{game}"
    refuse_unknown(owner, given, [*kinds, *others])
    return {name: checked_option(owner, name, value, kinds[name]) for name, value in given.items()}
