"""Turns stacks of observations into the planes of floats that a network takes."""

import math

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array
from arena_plugins.qlearning.design import Design

_MOST_LEVELS = 64


def is_picture(space: Box) -> bool:
    return len(space.shape) > 1 and space.dtype == np.uint8 and bool((space.high == 255).all())


class Encoding:
    """A vector is as many planes of one cell. `scaling` is a `Normaliser`'s."""

    def __init__(self, space: Box, design: Design, scaling: Array) -> None:
        grid = space.shape[-2:] if len(space.shape) > 1 else (1, 1)
        self._planes = (math.prod(space.shape) // math.prod(grid), *grid)
        self._design = design
        self.scaling = scaling
        if design.encoding == "one-hot":
            self._levels = _levels(space)
        if design.encoding == "centred":
            self._markers = _markers(design.player_planes, self._planes[0])
        blank = np.zeros((1, design.frames, math.prod(space.shape)), space.dtype)
        self.shape: tuple[int, ...] = self(blank).shape[1:]
        """Planes, rows and columns."""

    def __call__(self, stacks: Array) -> Array:
        """From (games, frames, values)."""
        frames = stacks.reshape(-1, *self._planes)
        if self._design.encoding == "one-hot":
            inputs = (frames[:, :, None] == self._levels[:, None, None]).astype(np.float32)
        elif self._design.encoding == "centred":
            side = 2 * self._design.sight + 1
            inputs = np.zeros((*frames.shape[:2], side, side), np.float32)
            _centre(frames, self._markers, inputs)
        else:
            offset, scale = self.scaling.reshape(2, *self._planes)
            inputs = np.subtract(frames, offset, dtype=np.float32)
            inputs *= scale
        return inputs.reshape(len(stacks), -1, *inputs.shape[-2:])


def _levels(space: Box) -> Array:
    low, high = float(space.low.min()), float(space.high.max())
    if not np.issubdtype(space.dtype, np.integer) or high - low >= _MOST_LEVELS:
        raise arena.InputError(
            f"encoding=one-hot needs observations of at most {_MOST_LEVELS} whole values, "
            f"not {space.dtype} from {low:g} to {high:g}"
        )
    return np.arange(low, high + 1).astype(space.dtype)


def _markers(player_planes: str, planes: int) -> Array:
    ends = [int(end) for end in player_planes.split("-")]
    if not ends[0] <= ends[-1] < planes:
        raise arena.InputError(
            f"player_planes={player_planes}, but this game's planes are 0 to {planes - 1}"
        )
    return np.arange(ends[0], ends[-1] + 1)


@arena.kernel
def _centre(frames: Array, markers: Array, views: Array) -> None:
    """What is learned in one place on the map then holds in every other."""
    count, planes, rows, cols = frames.shape
    side = views.shape[-1]
    for index in range(count):
        top = left = 0
        for plane in markers:
            for row in range(rows):
                for col in range(cols):
                    if frames[index, plane, row, col]:
                        top, left = row - side // 2, col - side // 2
        for plane in range(planes):
            for row in range(rows):
                for col in range(cols):
                    value = frames[index, plane, row, col]
                    if value:
                        down = min(max(row - top, 0), side - 1)
                        across = min(max(col - left, 0), side - 1)
                        views[index, plane, down, across] = value
