"""Translates any Gymnasium space to the ones that arena's agents know."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Text, Tuple

import arena

_MOST_ACTIONS = 65_536
_LEAST_PICTURE_SIDE = 16


@dataclass(frozen=True)
class Observations:
    space: Box
    translate: Callable[[Any], Any]
    """From the library's observation to arena's. Raises `ValueError` for one that is unsound."""


@dataclass(frozen=True)
class Actions:
    space: "Discrete[Any] | Box"
    translate: Callable[[Any], Any]
    """From arena's action to the library's."""


def observations(owner: str, theirs: Space[Any]) -> Observations:
    if isinstance(theirs, Box) and _is_picture(theirs):
        low, high = map(_channels_first, (theirs.low, theirs.high))
        space = Box(low, high, dtype=np.uint8)
        return Observations(space, lambda seen: _channels_first(_checked(theirs, seen)))
    if isinstance(theirs, Box) and theirs.shape:
        return Observations(theirs, functools.partial(_checked, theirs))
    arrays = _fixed_part(theirs)
    if arrays is None:
        raise arena.InputError(f"{owner} observes {theirs}, which is no array of a fixed size")
    flat: Any = spaces.flatten_space(arrays)
    low, high = flat.low.astype(np.float32), flat.high.astype(np.float32)
    return Observations(Box(low, high), lambda seen: spaces.flatten(arrays, _checked(arrays, seen)))


def entry_places(theirs: Dict) -> dict[str, slice]:
    """Where each entry lies in arena's observation."""
    places, start = {}, 0
    for key, part in theirs.items():
        if (kept := _fixed_part(part)) is not None:
            places[key] = slice(start, start := start + spaces.flatdim(kept))
    return places


def _fixed_part(space: Space[Any]) -> Space[Any] | None:
    """Without any entries of a dict that have no fixed size, such as a mission in words."""
    if isinstance(space, Dict):
        parts = [(key, _fixed_part(part)) for key, part in space.items()]
        kept = [(key, part) for key, part in parts if part is not None]
        return Dict(kept) if kept else None
    try:
        return space if isinstance(spaces.flatten_space(space), Box) else None
    except NotImplementedError:
        return None


def _checked(space: Space[Any], seen: Any) -> Any:
    """NumPy would stretch an array of another shape to fit, and wrap a negative index."""
    if isinstance(space, Dict):
        return {key: _checked(part, seen[key]) for key, part in space.items()}
    if isinstance(space, Tuple):
        return tuple(_checked(part, each) for part, each in zip(space, seen, strict=True))
    if isinstance(space, Discrete) and not 0 <= seen - space.start < space.n:
        raise ValueError(f"its observation {seen} is not in {space}")
    if isinstance(space, Text):  # Its default character set lacks even the space.
        return "".join(filter(space.character_set.__contains__, seen))[: space.max_length]
    if not isinstance(space, Box | MultiBinary | MultiDiscrete):
        return seen
    array = np.asarray(seen)
    if array.shape != space.shape:
        if array.squeeze().shape != tuple(side for side in space.shape if side != 1):
            raise ValueError(
                f"its observation has the shape {array.shape}, but its observation_space says "
                f"{space.shape}"
            )
        array = array.reshape(space.shape)
    if isinstance(space, Box) and array.dtype.kind == "f" and not np.isfinite(array).all():
        declared = (array == space.low) | (array == space.high)
        for value in array[~np.isfinite(array) & ~declared]:
            raise ValueError(f"its observation holds {value}, which is not a finite number")
    return array


def _is_picture(space: Box) -> bool:
    """Rows, columns and perhaps colours."""
    return (
        space.dtype == np.uint8
        and len(space.shape) >= 2
        and min(space.shape[:2]) >= _LEAST_PICTURE_SIDE
        and space.shape[2:] in ((), (1,), (3,), (4,))
    )


def _channels_first(picture: arena.Array) -> arena.Array:
    return np.atleast_3d(picture).transpose(2, 0, 1)


def actions(owner: str, theirs: Space[Any]) -> Actions:
    if isinstance(theirs, Discrete):
        first = int(theirs.start)
        return Actions(Discrete(int(theirs.n)), lambda action: first + int(action))
    if isinstance(theirs, Box) and np.issubdtype(theirs.dtype, np.floating):
        low, high = (np.atleast_1d(side).astype(np.float32) for side in (theirs.low, theirs.high))
        shape, kind = theirs.shape, theirs.dtype
        return Actions(Box(low, high), lambda action: np.array(action, kind).reshape(shape))
    if isinstance(theirs, MultiBinary):
        flags: Any = np.int8
        return _combinations(owner, MultiDiscrete(np.full(theirs.shape, 2), flags))
    if isinstance(theirs, MultiDiscrete):
        return _combinations(owner, theirs)
    raise arena.InputError(f"{owner} acts in {theirs}; arena needs discrete actions or a float box")


def _combinations(owner: str, theirs: MultiDiscrete) -> Actions:
    """One action for each way to make several choices at once."""
    sizes = theirs.nvec.ravel().tolist()
    if (count := math.prod(sizes)) > _MOST_ACTIONS:
        raise arena.InputError(
            f"{owner} has {count:,} combinations of actions; the limit is {_MOST_ACTIONS:,}"
        )

    def choices(action: int) -> arena.Array:
        picked = np.array(np.unravel_index(action, sizes), theirs.dtype)
        return theirs.start + picked.reshape(theirs.shape)

    return Actions(Discrete(count), choices)
