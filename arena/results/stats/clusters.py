"""Totals by cluster of rounds, in memory that does not grow with the run.

The games of a round share a seed or an opening, so only whole rounds are independent, and rounds
that repeat are not even that. Each round goes to a bucket chosen by its fingerprint. Repeats meet
there; unrelated rounds that also meet have independent errors, so sums of squares stay unbiased.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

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


def t_95(freedom: float) -> float:
    """Standard errors in half of a 95% interval, when the error is itself an estimate."""
    return float(stdtrit(freedom, 0.975))


@dataclass(frozen=True)
class RoundPoints:
    """A chunk of R rounds over P pairings. A round belongs to one chunk only."""

    fingerprints: Integers  # (R,) well-mixed hashes, equal for rounds that repeat move for move
    pairs: Integers  # (P, 2) agent indices, the same in every chunk
    points: Numbers  # (P, R) won by the pair's first agent; a draw is half
    games: Integers  # (P, R) 2 with two players, 1 comparison with one player, 0 if not played


class Tally:
    """Has a column only for each of the B buckets in use: a large league has few rounds."""

    def __init__(self, agents: int, pairs: Integers) -> None:
        self.agents = agents
        self.pairs = pairs
        self.points: Floats = np.zeros((len(pairs), 0))  # (P, B)
        self.games: Floats = np.zeros((len(pairs), 0))  # (P, B)
        self.rounds: Floats = np.zeros(0)  # (B,)
        self.most_games = 0  # Of one pairing in one round.
        self._columns = np.full(BUCKETS, _UNUSED)

    def add(self, chunk: RoundPoints) -> None:
        columns = self._columns_for(bucket_of(chunk.fingerprints))
        pairings = np.arange(len(self.pairs))
        fold(self.points, pairings, columns, chunk.points)
        fold(self.games, pairings, columns, chunk.games)
        self.rounds += np.bincount(columns, chunk.games.any(axis=0), len(self.rounds))
        self.most_games = max(self.most_games, int(chunk.games.max(initial=0)))

    def _columns_for(self, buckets: Integers) -> Integers:
        new = np.unique(buckets[self._columns[buckets] == _UNUSED])
        if len(new):
            self._columns[new] = len(self.rounds) + np.arange(len(new))
            self.rounds = np.pad(self.rounds, (0, len(new)))
            self.points = np.pad(self.points, ((0, 0), (0, len(new))))
            self.games = np.pad(self.games, ((0, 0), (0, len(new))))
        return self._columns[buckets]
