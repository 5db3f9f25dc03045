"""Translates any Gymnasium space to the ones that arena's agents know."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space

import arena

_MOST_ACTIONS = 65_536
_LEAST_PICTURE_SIDE = 16


@dataclass(frozen=True)
class Observations:
    space: Box
    translate: Callable[[Any], Any]
    """From the library's observation to arena's."""


@dataclass(frozen=True)
class Actions:
    space: Discrete[Any] | Box
    translate: Callable[[Any], Any]
    """From arena's action to the library's."""


def observations(owner: str, theirs: Space[Any]) -> Observations:
    if isinstance(theirs, Box) and _is_picture(theirs):
        low, high = map(_channels_first, (theirs.low, theirs.high))
        return Observations(Box(low, high, dtype=np.uint8), _channels_first)
    if isinstance(theirs, Box) and theirs.shape:
        return Observations(theirs, np.asarray)
    try:
        flat: Space[Any] = spaces.flatten_space(theirs)
    except NotImplementedError:
        flat = theirs
    if not isinstance(flat, Box):
        raise arena.InputError(f"{owner} observes {theirs}, which is no array of a fixed size")
    low, high = flat.low.astype(np.float32), flat.high.astype(np.float32)
    return Observations(Box(low, high), lambda observation: spaces.flatten(theirs, observation))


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
