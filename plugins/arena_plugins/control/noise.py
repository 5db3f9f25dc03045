"""The noise by which a deterministic actor explores."""

import math

import numpy as np

from arena import Array


class Noise:
    """An Ornstein-Uhlenbeck process for each seat of each game, whose spread is always `sigma`.

    `theta` of it fades at each step, so at 1 it is plain Gaussian noise.
    """

    def __init__(
        self, shape: tuple[int, int, int], sigma: float, theta: float, rng: np.random.Generator
    ) -> None:
        self._sigma = sigma
        self._kept = 1 - theta
        self._rng = rng
        self._levels = rng.normal(0, sigma, shape)  # (games, seats, numbers in an action)

    def draw(self, seats: Array) -> Array:
        """The next value for the player to move in each game."""
        movers = np.arange(len(seats)), seats
        kick = self._sigma * math.sqrt(1 - self._kept**2)
        self._levels[movers] = self._rng.normal(self._kept * self._levels[movers], kick)
        return self._levels[movers]

    def restart(self, ended: Array) -> None:
        self._levels[ended] = self._rng.normal(0, self._sigma, self._levels[ended].shape)
