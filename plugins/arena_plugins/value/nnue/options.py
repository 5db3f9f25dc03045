"""What can be set for training, and what suits the built-in games."""

import math
from typing import Annotated, Any

from pydantic import Field

import arena
from arena_plugins.common.training import Capacity, Plies, Rate, Reuse, Share
from arena_plugins.value.board import BoardOptions

Nodes = Annotated[int, Field(ge=0, le=1_000_000)]

_MEMORY, _MEMORY_ELEMENTS = 4_000_000, 2**29


class NnueOptions(BoardOptions):
    line: Annotated[int, Field(ge=1, le=12)] | None = None
    """Without `tuples`, the patterns are all lines of this many cells: by default up to 4."""
    width: Annotated[int, Field(ge=8, le=1024, multiple_of=8)] = 64
    """Hidden units."""
    training_nodes: Nodes = 30
    """Positions evaluated for each move of a training game."""
    learning_rate: Rate = 0.003
    """The first step size. It falls to nothing over the run."""
    trace: Share = 0.5
    """Lambda: 0 learns each search's own value, and 1 the value of the game's last search."""
    epsilon: Share = 0.08
    """The chance of a random move."""
    reuse: Reuse = 8
    memory: Capacity = _MEMORY
    opening_plies: Plies = 0


def suited_to(game: arena.Game) -> dict[str, Any]:
    elements = math.prod(game.rules.observation.shape)
    options: dict[str, Any] = {
        "opening_plies": 3 * game.rules.opening_plies,
        "memory": max(1000, min(_MEMORY, _MEMORY_ELEMENTS // elements)),
    }
    if game.name == "connect4":
        options["gravity"] = game.options["gravity"]
    return options
