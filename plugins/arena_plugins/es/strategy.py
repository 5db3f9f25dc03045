"""The optimiser: mirrored sampling, rank shaping and Adam. It knows nothing of games."""

import numpy as np

from arena import Array
from arena_plugins.mlp.adam import Adam

_MOSTLY_TIED = 0.75
_WIDENING = 1.3
_WIDEST = 100.0


class Strategy:
    def __init__(self, centre: Array, population: int, sigma: float, weight_decay: float) -> None:
        self.centre = centre
        self._pairs = population // 2
        self._sigma = sigma
        self._weight_decay = weight_decay
        self._adam = Adam(len(centre))
        self._widening = np.ones(())
        self._noise = np.zeros((0, len(centre)), np.float32)

    def arrays(self) -> dict[str, Array]:
        """Its whole state between generations. Writing into these arrays restores it."""
        return {"centre": self.centre, "widening": self._widening, **self._adam.arrays()}

    def ask(self, rng: np.random.Generator) -> Array:
        """A generation of candidates. The second half mirrors the first."""
        self._noise = rng.standard_normal((self._pairs, len(self.centre)), np.float32)
        offsets = self._noise * np.float32(self._sigma * self._widening)
        return np.concatenate([self.centre + offsets, self.centre - offsets])

    def tell(self, fitness: Array, learning_rate: float) -> None:
        """Step towards the fitter of the candidates last asked for."""
        _, levels, counts = np.unique(fitness, return_inverse=True, return_counts=True)
        # Equal scores share their mean rank, or their order would pass for a gradient.
        ranks = (np.cumsum(counts) - (counts + 1) / 2)[levels] / (len(fitness) - 1)
        advantage = (ranks[: self._pairs] - ranks[self._pairs :]).astype(np.float32)
        if advantage.any():
            rate = learning_rate * float(self._widening)
            self.centre *= np.float32(max(0.0, 1 - rate * self._weight_decay))
            self._adam.descend(self.centre, -np.einsum("p,pw->w", advantage, self._noise), rate)
        # On a plateau, where most candidates fare alike, look further until they differ.
        flat = counts.max() > _MOSTLY_TIED * len(fitness)
        widening = self._widening * (_WIDENING if flat else 1 / _WIDENING)
        self._widening[...] = np.clip(widening, 1, _WIDEST)
