"""Each pairing's results by bucket of rounds, which is all that the ratings need of a run."""

from dataclasses import dataclass

import numpy as np

from arena.stats.arrays import Floats, Integers, Numbers
from arena.stats.clusters import BUCKETS, bucket_of, fold

_UNUSED = -1


@dataclass(frozen=True)
class Rounds:
    """A window of R rounds over P pairings. A round belongs to one window only."""

    fingerprints: Integers  # (R,) well-mixed hashes, equal for rounds that repeat move for move
    pairs: Integers  # (P, 2) agent indices, the same in every window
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

    def add(self, window: Rounds) -> None:
        columns = self._columns_for(bucket_of(window.fingerprints))
        pairings = np.arange(len(self.pairs))
        fold(self.points, pairings, columns, window.points)
        fold(self.games, pairings, columns, window.games)
        self.rounds += np.bincount(columns, window.games.any(axis=0), len(self.rounds))
        self.most_games = max(self.most_games, int(window.games.max(initial=0)))

    def _columns_for(self, buckets: Integers) -> Integers:
        new = np.unique(buckets[self._columns[buckets] == _UNUSED])
        if len(new):
            self._columns[new] = len(self.rounds) + np.arange(len(new))
            self.rounds = np.pad(self.rounds, (0, len(new)))
            self.points = np.pad(self.points, ((0, 0), (0, len(new))))
            self.games = np.pad(self.games, ((0, 0), (0, len(new))))
        return self._columns[buckets]
