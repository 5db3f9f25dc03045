"""The types of options that several learners have."""

from typing import Annotated

from pydantic import Field

import arena

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
Capacity = Annotated[int, Field(ge=1000, le=10**12)]
Plies = Annotated[int, Field(ge=0, le=1000)]
Threads = Annotated[int, Field(ge=1, le=256)]


def plies_or_double(game: arena.Game, plies: int | None) -> int:
    """By default twice the game's opening, so that training meets more than matches will."""
    return 2 * game.rules.opening_plies if plies is None else plies
