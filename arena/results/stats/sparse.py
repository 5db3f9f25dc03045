"""A tally for runs in which each pair meets in few of the rounds."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from arena.results.stats.clusters import BUCKETS, Floats, Integers, PairTally


class SparsePairTally(PairTally):
    """Its memory follows the games played, and not pairs times rounds."""

    def __init__(self, agents: int, pairs: Integers, group_size: int) -> None:
        super().__init__(agents, pairs, group_size)
        self.points = self.games = csr_array((len(pairs), BUCKETS))

    def by_agent(self, expected: Floats) -> tuple[Floats, Floats]:
        places = self.pairs.T.ravel(), np.tile(np.arange(len(self.pairs)), 2)
        shape, signs = (self.agents, len(self.pairs)), np.repeat([1.0, -1.0], len(self.pairs))
        sides = csr_array((signs, places), shape)
        surplus = sides @ (self.points - self.games.multiply(expected[:, None]))
        used = len(self.rounds)
        return surplus.toarray()[:, :used], (abs(sides) @ self.games).toarray()[:, :used]

    def _widen(self, columns: int) -> None:
        """Empty columns cost nothing, so all are there from the start."""

    def _fold(self, pairs: Integers, columns: Integers, points: Floats, games: Floats) -> None:
        cells = pairs.astype(np.int32), columns.astype(np.int32)  # Or SciPy would use 64 bits.
        self.points = self.points + coo_array((points, cells), self.points.shape)
        self.games = self.games + coo_array((games, cells), self.games.shape)
