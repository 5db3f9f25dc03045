"""The optimiser: mirrored sampling, rank shaping and Adam. It knows nothing of games."""

from typing import Annotated

import numpy as np
from pydantic import Field

from arena import Array
from arena_plugins.mlp.adam import Adam

_WIDENING = 1.3
_WIDEST = 100.0
_FINAL_SIGMA_SHARE, _FINAL_RATE_SHARE = 0.4, 0.1

PopulationSize = Annotated[int, Field(ge=4, le=10_000, multiple_of=2)]
Sigma = Annotated[float, Field(gt=0, le=100)]
LearningRate = Annotated[float, Field(gt=0, le=10)]
WeightDecay = Annotated[float, Field(ge=0, le=1)]


def anneal(sigma: float, learning_rate: float, age: float) -> tuple[float, float]:
    """What the two have fallen to at an `age` from 0 to 1."""
    return sigma * _FINAL_SIGMA_SHARE**age, learning_rate * _FINAL_RATE_SHARE**age


class Strategy:
    def __init__(self, centre: Array, population: int, weight_decay: float) -> None:
        self.centre = centre
        self._pairs = population // 2
        self._weight_decay = weight_decay
        self._adam = Adam(len(centre))
        self._widening = np.ones(())
        self._noise = np.zeros((0, len(centre)), np.float32)

    def arrays(self) -> dict[str, Array]:
        """Its whole state between generations. Writing into these arrays restores it."""
        return {"centre": self.centre, "widening": self._widening, **self._adam.arrays()}

    def ask(self, rng: np.random.Generator, sigma: float) -> Array:
        """A generation of candidates. The second half mirrors the first."""
        self._noise = rng.standard_normal((self._pairs, len(self.centre)), np.float32)
        offsets = self._noise * np.float32(sigma * self._widening)
        return np.concatenate([self.centre + offsets, self.centre - offsets])

    def tell(self, fitness: Array, learning_rate: float) -> None:
        """Step towards the fitter of the candidates last asked for."""
        ranks = _ranks(fitness)
        advantage = (ranks[: self._pairs] - ranks[self._pairs :]).astype(np.float32)
        if advantage.any():
            self.centre *= np.float32(max(0.0, 1 - learning_rate * self._weight_decay))
            gradient = -np.einsum("p,pw->w", advantage, self._noise)
            self._adam.descend(self.centre, gradient, learning_rate)
        # On a plateau, where the candidates fare alike, look further until they differ.
        widening = self._widening * (1 / _WIDENING if advantage.any() else _WIDENING)
        self._widening[...] = np.clip(widening, 1, _WIDEST)


def _ranks(scores: Array) -> Array:
    """From 0 to 1. Equal scores share their mean rank, or their order would pass for a slope."""
    _, levels, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + 1) / 2)[levels] / (len(scores) - 1)
