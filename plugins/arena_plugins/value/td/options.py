"""What can be set for training, and what suits the built-in games."""

from typing import Annotated, Any

from pydantic import Field

import arena
from arena_plugins.common.training import Discount, Plies, Share, unrecorded_at
from arena_plugins.value.board import BoardOptions

# Two axe shapes and two rectangles, on the edge and one row in.
_FOUR_SIX_TUPLES = "0-1-2-3-4-5/4-5-6-7-8-9/0-1-2-4-5-6/4-5-6-8-9-10"


class TdOptions(BoardOptions):
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 1.0
    """The share of an error that one update corrects, while every weight's errors agree."""
    trace: Share = 0.5
    """The lambda of TD(lambda): 0 learns from the next estimate, and 1 from the final result."""
    gamma: Discount = 1.0
    epsilon: Share = 0.1
    """The chance of a random move."""
    opening_plies: Plies = 0
    optimism: Annotated[float, Field(ge=0, le=1e12), unrecorded_at(0)] = 0.0
    """What every position is worth at first. A high value draws play to those not yet tried."""
    restarts: Annotated[float, Field(ge=0, lt=1), unrecorded_at(0)] = 0.0
    """The chance that a finished game is taken up again from a random point along the way."""


def suited_to(game: arena.Game) -> dict[str, Any]:
    options: dict[str, Any] = {"opening_plies": 3 * game.rules.opening_plies}
    if game.players == 2:
        options |= {"learning_rate": 2.0, "trace": 0.75}  # The tanh damps each step.
    if game.name == "2048":
        options["epsilon"] = 0.0  # New tiles explore enough, and one random move can ruin a game.
        if game.options["size"] == 4:
            options |= {"tuples": _FOUR_SIX_TUPLES, "restarts": 0.85}
    if game.name == "connect4":
        options["gravity"] = game.options["gravity"]
    return options
