"""What trainers share: the types of their options, a schedule, and loading stored arrays."""

from collections.abc import Iterable, Mapping
from typing import Annotated, cast

from pydantic import Field
from pydantic.fields import FieldInfo

import arena
from arena import Array

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Discount = Share
"""For each step."""
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
Reuse = Annotated[float, Field(gt=0, le=1000)]
"""How many times each step is learned from, on average."""
Capacity = Annotated[int, Field(ge=1000, le=10**12)]
"""Steps kept for replay."""
WarmUp = Annotated[int, Field(ge=1)]
"""Steps before the first update."""
NStep = Annotated[int, Field(ge=1, le=64)]
"""How many rewards a target adds up before it bootstraps."""
Games = Annotated[int, Field(ge=1, le=4096)]
"""Played side by side."""
Episodes = Annotated[int, Field(ge=1, le=1000)]
"""Games for each candidate of a population."""
History = Annotated[int, Field(ge=1, le=64)]
"""How many of the latest observations a network sees."""
Updates = Annotated[int, Field(ge=0, le=10**9)]
Plies = Annotated[int, Field(ge=0, le=1000)]
"""The most random moves that begin a training game."""
Threads = Annotated[int, Field(ge=1, le=256)]
"""Of torch. More pay only for large networks, and change the rounding."""


def unrecorded_at(default: object) -> FieldInfo:
    """For an option that stored runs and models may lack: at its default, it changes no hash."""
    return cast(FieldInfo, Field(exclude_if=lambda value: value == default))


def plies_or_double(game: arena.Game, plies: int | None) -> int:
    """By default twice the game's opening, so that training meets more than matches will."""
    return 2 * game.rules.opening_plies if plies is None else plies


def falling_rate(first: float, final_share: float, progress: float) -> float:
    """A learning rate that falls in a straight line, to `final_share` of the first."""
    return first * (1 - (1 - final_share) * progress)


def check_same_network(
    model: arena.Model, options: arena.Options, fixed: Iterable[str], weights: Mapping[str, Array]
) -> None:
    """For `start_from`. The `fixed` options give weights their meaning; `weights` are new ones."""
    for name in fixed:
        before = model.options.get(name, type(options).model_fields[name].default)
        if before != (now := getattr(options, name)):
            raise arena.InputError(f"its {name} was {before}, not {now}")
    for name in weights.keys() & model.weights.keys():
        if (before := model.weights[name].shape) != (now := weights[name].shape):
            raise arena.InputError(
                f"its array '{name}' has the shape {before}, and this game needs {now}"
            )


def restore_in_place(arrays: Mapping[str, Array], checkpoint: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        array[...] = checkpoint[name]
