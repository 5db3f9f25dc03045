"""The Adam optimiser over one flat vector."""

import math

import numpy as np

import arena
from arena import Array

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999


class Adam:
    def __init__(self, size: int) -> None:
        self._moments = np.zeros((2, size), np.float32)
        self._count = np.zeros((), np.int64)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {"adam.moments": self._moments, "adam.count": self._count}

    def descend(self, weights: Array, gradient: Array, rate: float) -> None:
        self._count += 1
        count = int(self._count)
        unbiased = rate * math.sqrt(1 - _SQUARE_DECAY**count) / (1 - _MEAN_DECAY**count)
        _update(weights, gradient, self._moments[0], self._moments[1], np.float32(unbiased))


@arena.kernel
def _update(weights: Array, gradient: Array, mean: Array, square: Array, rate: np.float32) -> None:
    # The tiny terms keep a dead unit's moments from decaying into subnormals, which are slow.
    tiny, mean_rate = np.float32(1e-18), np.float32(1 - _MEAN_DECAY)
    square_rate = np.float32(1 - _SQUARE_DECAY)
    for index in range(len(weights)):
        slope = gradient[index]
        mean[index] += mean_rate * (slope + tiny - mean[index])
        square[index] += square_rate * (slope * slope + tiny - square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(square[index]) + np.float32(1e-8))
