"""Brings observations to about zero mean and unit spread."""

import math

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array


class Normaliser:
    """Learns from the observations seen, unless their bounds already say how to scale them.

    Standardising a board or a picture would blow up the cells that are nearly always empty.
    """

    def __init__(self, space: Box) -> None:
        size = math.prod(space.shape)
        reach = float(max(np.abs(space.low.astype(float)).max(), space.high.max()))
        self._fixed_scale = 1 / reach if 0 < reach <= 1 or space.dtype == np.uint8 else None
        self.sums = np.zeros((3, size))
        """Of ones, of values and of squared values."""

    def scaling(self) -> Array:
        """Two rows: the network's input is `(observation - scaling[0]) * scaling[1]`."""
        if self._fixed_scale:
            return np.array([[0], [self._fixed_scale]], np.float32).repeat(self.sums.shape[1], 1)
        mean, square = self.sums[1:] / np.maximum(self.sums[0], 1)
        spread = np.sqrt(np.maximum(square - mean**2, 0))
        constant = spread <= 1e-6 * np.maximum(np.abs(mean), 1e-6)
        return np.array([mean, 1 / np.where(constant, np.maximum(np.abs(mean), 1), spread)], "f4")


@arena.kernel
def add_observations(sums: Array, observations: Array) -> None:
    """Add flattened observations, one a row, to a `Normaliser.sums`."""
    for row in range(len(observations)):
        for index in range(observations.shape[1]):
            value = np.float64(observations[row, index])
            sums[0, index] += 1
            sums[1, index] += value
            sums[2, index] += value * value
