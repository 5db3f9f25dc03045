"""Turns stacks of observations into the planes of floats that a network takes."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array
from arena_plugins.common.pictures import plane_shape
from arena_plugins.qlearning.centring import Centring
from arena_plugins.qlearning.design import Design

_MOST_LEVELS = 64


class Inputs(NamedTuple):
    planes: Array
    outputs: Array | None
    """Where a view is turned: which of the network's outputs is each of the game's actions."""

    def in_game_order(self, values: Array) -> Array:
        return values if self.outputs is None else np.take_along_axis(values, self.outputs, axis=1)


class Encoding:
    """`scaling` is a `Normaliser`'s."""

    def __init__(self, game: arena.Game, design: Design, scaling: Array) -> None:
        space = game.rules.observation
        self._planes = plane_shape(space)
        self._kind = design.encoding
        self.scaling = scaling
        if self._kind == "one-hot":
            self._levels = _levels(space)
        if self._kind == "centred":
            self._centre = Centring(design, self._planes[0], game.action_count)
        blank = np.zeros((1, design.frames, math.prod(space.shape)), space.dtype)
        self.shape: tuple[int, ...] = self(blank).planes.shape[1:]

    def __call__(self, stacks: Array) -> Inputs:
        """From (games, frames, values) to (games, planes, rows, columns)."""
        frames, outputs = stacks.reshape(-1, *self._planes), None
        if self._kind == "one-hot":
            planes = (frames[:, :, None] == self._levels[:, None, None]).astype(np.float32)
        elif self._kind == "centred":
            planes, orders = self._centre(frames)
            outputs = orders.reshape(*stacks.shape[:2], -1)[:, -1]
        else:
            offset, scale = self.scaling.reshape(2, *self._planes)
            planes = np.subtract(frames, offset, dtype=np.float32)
            planes *= scale
        return Inputs(planes.reshape(len(stacks), -1, *planes.shape[-2:]), outputs)


def _levels(space: Box) -> Array:
    low, high = float(space.low.min()), float(space.high.max())
    if not np.issubdtype(space.dtype, np.integer) or high - low >= _MOST_LEVELS:
        raise arena.InputError(
            f"encoding=one-hot needs observations of at most {_MOST_LEVELS} whole values, "
            f"not {space.dtype} from {low:g} to {high:g}"
        )
    return np.arange(low, high + 1).astype(space.dtype)
