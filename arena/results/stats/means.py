"""Each agent's mean game score, with a 95% interval clustered by round."""

import math

import numpy as np

from arena.results.stats.clusters import (
    BUCKETS,
    Booleans,
    Floats,
    Integers,
    Numbers,
    bucket_of,
    effective_clusters,
    fold,
    t_95,
)

_SHOWN_CONSTANT = 10  # With fewer rounds, scores may well lie outside the range seen.


class MeanScores:
    def __init__(self, agents: int) -> None:
        self._sums = np.zeros((agents, BUCKETS))
        self._counts = np.zeros((agents, BUCKETS))
        self._unscored = np.zeros((agents, BUCKETS))
        self._rounds = np.zeros(agents)

    def add(self, fingerprints: Integers, sums: Numbers, counts: Numbers) -> None:
        """Take R rounds: each agent's total score and number of games in each, both (A, R)."""
        agents, buckets = np.arange(len(self._sums)), bucket_of(fingerprints)
        fold(self._sums, agents, buckets, sums)
        fold(self._counts, agents, buckets, counts)
        self._rounds += np.count_nonzero(counts, axis=1)

    def add_unscored(self, fingerprints: Integers, unscored: Booleans) -> None:
        """Note games, counted by `add` but not summed, whose score `settle` will give."""
        fold(self._unscored, np.arange(len(self._sums)), bucket_of(fingerprints), unscored)

    def settle(self, score: float) -> None:
        self._sums += np.where(self._unscored > 0, score, 0) * self._unscored
        self._unscored[:] = 0

    def intervals(self, lowest: float, highest: float) -> tuple[Floats, Floats, Floats]:
        """The (A,) arrays mean, low and high, given the run's extreme scores. NaN for no games."""
        if lowest == highest:  # No game shows what else could be scored, so suppose zero.
            lowest, highest = sorted((0, lowest)) if lowest else (-1, 1)
        mean, low, high = np.full((3, len(self._sums)), np.nan)
        for agent in np.flatnonzero(self._rounds):
            mean[agent], low[agent], high[agent] = _interval(
                self._sums[agent], self._counts[agent], self._rounds[agent], lowest, highest
            )
        return mean, low, high


def _interval(
    sums: Floats, counts: Floats, rounds: float, lowest: float, highest: float
) -> tuple[float, float, float]:
    mean = float(sums.sum() / counts.sum())
    clusters = effective_clusters(counts, at_most=rounds)
    # In units of the scores' range, so that cubes neither overflow nor vanish.
    unit = highest - lowest
    errors = (sums - mean * counts) / (counts.sum() * unit)
    variance = float(errors @ errors)

    if clusters < 1 + 1e-9 or math.sqrt(variance) * unit <= 1e-12 * abs(mean):
        # No variation to measure. Allow for the largest share of different rounds that could
        # have gone unseen, all at one end of the range.
        share = 1 - 0.025 ** (1 / clusters)
        if rounds < _SHOWN_CONSTANT:
            return mean, mean - share * unit, mean + share * unit
        return mean, mean - share * max(0, mean - lowest), mean + share * max(0, highest - mean)

    t = t_95(max(clusters - 1, 0.1))  # Smaller values overflow, and would be capped anyway.
    below = above = t * math.sqrt(variance * clusters / (clusters - 1))
    # A sample that is short of rare large scores understates both mean and variance, so the
    # long tail's side is stretched, as Wilson's interval does for a proportion.
    third_moment = float(errors**2 @ errors) * clusters / max(clusters - 2, 1)
    lean = t**2 * third_moment / variance / 2
    if lean > 0:
        above = lean + math.hypot(above, lean)
    else:
        below = -lean + math.hypot(below, lean)
    return mean, mean - unit * min(below, 1), mean + unit * min(above, 1)
