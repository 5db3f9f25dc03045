"""Totals by cluster of rounds, in memory that does not grow with the run.

The games of a round share a seed or an opening, so only whole rounds are independent, and rounds
that repeat are not even that. Each round goes to a bucket chosen by its fingerprint. Repeats meet
there; unrelated rounds that also meet have independent errors, so sums of squares stay unbiased.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

BUCKETS = 4096  # Folding then adds about 1% of noise to an interval's width.
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[np.integer[Any] | np.floating[Any]]
_UNUSED = -1


def bucket_of(fingerprints: Integers) -> Integers:
    return fingerprints & (BUCKETS - 1)


def fold(totals: Floats, rows: Integers, buckets: Integers, values: Numbers | Booleans) -> None:
    """Add `values` (rows, rounds) into `totals` (any, buckets). A row may repeat."""
    cells = rows.astype(np.intp)[:, None] * totals.shape[1] + buckets
    # `add.at` is fast only on flat arrays of one type.
    np.add.at(totals.reshape(-1), cells.ravel(), values.astype(np.float64, copy=False).ravel())


def effective_clusters(sizes: Floats, at_most: float) -> float:
    """How many equal, independent clusters the bucket `sizes` are worth (Kish); at least one."""
    total = sizes.sum()
    if total == 0:
        return 1.0
    # The chance that two games share a cluster, less the part that is mere sharing of a bucket.
    shared = (np.square(sizes / total).sum() - 1 / BUCKETS) / (1 - 1 / BUCKETS)
    return max(1.0, 1 / max(float(shared), 1 / at_most))


class RoundPoints(NamedTuple):
    """Results in some of a chunk's rounds. The arrays broadcast, and an entry may repeat."""

    pairs: Integers  # places in the tally's `pairs`
    rounds: Integers  # places in the chunk
    points: Numbers  # won by the pair's first agent; a draw is half
    games: Integers  # comparisons, which may be 0


class PairTally:
    """The points and games of each of P pairs of agents, by bucket of rounds.

    Only the B buckets in use have a column, since a large league has few rounds.
    """

    def __init__(self, agents: int, pairs: Integers, group_size: int) -> None:
        self.agents, self.group_size = agents, group_size
        self.pairs = pairs  # (P, 2) agent indices
        self.points: Any = np.zeros((len(pairs), 0))  # (P, B)
        self.games: Any = np.zeros((len(pairs), 0))  # (P, B)
        self.rounds: Floats = np.zeros(0)  # (B,)
        self._columns = np.full(BUCKETS, _UNUSED)

    def add(self, fingerprints: Integers, results: Iterable[RoundPoints]) -> None:
        """Take a chunk. Its rounds' fingerprints are well mixed, and equal for repeats."""
        columns = self._columns_for(bucket_of(fingerprints))
        played = np.zeros(len(columns), np.bool_)
        for each in results:
            pairs, rounds, points, games = (part.ravel() for part in np.broadcast_arrays(*each))
            self._fold(pairs, columns[rounds], points.astype(np.float64), games.astype(np.float64))
            played[rounds[games > 0]] = True
        self.rounds += np.bincount(columns, played, len(self.rounds))

    def by_agent(self, expected: Floats) -> tuple[Floats, Floats]:
        """Both (A, B): points above each pair's `expected` share of them, and games."""
        (first, second), buckets = self.pairs.T, np.arange(len(self.rounds))
        residual = self.points - self.games * expected[:, None]
        surplus, games = np.zeros((2, self.agents, len(buckets)))
        fold(surplus, first, buckets, residual)
        fold(surplus, second, buckets, -residual)
        fold(games, first, buckets, self.games)
        fold(games, second, buckets, self.games)
        return surplus, games

    def _fold(self, pairs: Integers, columns: Integers, points: Floats, games: Floats) -> None:
        cells = pairs.astype(np.intp) * len(self.rounds) + columns
        np.add.at(self.points.reshape(-1), cells, points)
        np.add.at(self.games.reshape(-1), cells, games)

    def _columns_for(self, buckets: Integers) -> Integers:
        # `np.unique` would import `numpy.ma`, which is slow.
        used = np.flatnonzero(np.bincount(buckets.astype(np.intp)))
        new = used[self._columns[used] == _UNUSED]
        if len(new):
            self._columns[new] = len(self.rounds) + np.arange(len(new))
            self.rounds = np.pad(self.rounds, (0, len(new)))
            self._widen(len(new))
        return self._columns[buckets]

    def _widen(self, columns: int) -> None:
        self.points = np.pad(self.points, ((0, 0), (0, columns)))
        self.games = np.pad(self.games, ((0, 0), (0, columns)))
