"""Mean game scores and their differences, with 95% intervals clustered by round."""

import math
from typing import NamedTuple

import numpy as np

from arena.results.stats.clusters import (
    BUCKETS,
    Floats,
    Integers,
    Numbers,
    bucket_of,
    effective_clusters,
    fold,
)
from arena.results.stats.special import t_95

ENOUGH_ROUNDS = 10
"""With fewer, scores may well lie outside the range seen."""


class _Estimate(NamedTuple):
    mean: float
    errors: Floats
    """How far each bucket pulls the mean."""
    clusters: float
    rounds: float


class MeanScores:
    def __init__(self, agents: int) -> None:
        self._sums = np.zeros((agents, BUCKETS))
        self._counts = np.zeros((agents, BUCKETS))
        self._unscored = np.zeros((2, agents, BUCKETS))
        self._rounds = np.zeros(agents)

    def add(self, fingerprints: Integers, sums: Numbers, counts: Numbers) -> None:
        """Take R rounds: each agent's total score and number of games in each, both (A, R)."""
        buckets, played = bucket_of(fingerprints), counts != 0
        for agent in np.flatnonzero(played.any(axis=1)).tolist():
            # Few, where each group has rounds of its own.
            own = slice(None) if played[agent].all() else played[agent].nonzero()[0]
            np.add.at(self._sums[agent], buckets[own], sums[agent, own].astype(np.float64))
            np.add.at(self._counts[agent], buckets[own], counts[agent, own].astype(np.float64))
            self._rounds[agent] += len(buckets[own])

    def add_unscored(self, fingerprints: Integers, worst: Numbers, best: Numbers) -> None:
        """Note games, counted by `add` but not summed, whose score `settle` will give."""
        for totals, games in zip(self._unscored, (worst, best), strict=True):
            fold(totals, np.arange(len(self._sums)), bucket_of(fingerprints), games)

    def settle(self, worst: float, best: float) -> None:
        for games, score in zip(self._unscored, (worst, best), strict=True):
            self._sums += np.where(games > 0, score, 0) * games
        self._unscored[:] = 0

    def intervals(self, lowest: float, highest: float) -> tuple[Floats, Floats, Floats]:
        """The (A,) arrays mean, low and high, given the run's extreme scores. NaN for no games."""
        mean, low, high = np.full((3, len(self._sums)), np.nan)
        for agent in np.flatnonzero(self._rounds).tolist():
            estimate = self._estimate(agent)
            mean[agent] = estimate.mean
            low[agent], high[agent] = _interval(estimate, *_widened(lowest, highest))
        return mean, low, high

    def difference(self, i: int, j: int, lowest: float, highest: float) -> tuple[float, float]:
        """The interval of `i`'s mean minus `j`'s. The luck that their rounds share cancels."""
        if not (self._rounds[i] and self._rounds[j]):
            return -math.inf, math.inf
        a, b = self._estimate(i), self._estimate(j)
        lead = _Estimate(
            a.mean - b.mean,
            a.errors - b.errors,
            min(a.clusters, b.clusters),
            min(a.rounds, b.rounds),
        )
        lowest, highest = _widened(lowest, highest)
        return _interval(lead, lowest - highest, highest - lowest)

    def _estimate(self, agent: int) -> _Estimate:
        sums, counts, rounds = self._sums[agent], self._counts[agent], self._rounds[agent]
        mean = float(sums.sum() / counts.sum())
        errors = (sums - mean * counts) / counts.sum()
        return _Estimate(mean, errors, effective_clusters(counts, at_most=rounds), rounds)


def _widened(lowest: float, highest: float) -> tuple[float, float]:
    if lowest < highest:
        return lowest, highest
    # No game shows what else could be scored, so suppose zero.
    return (min(0, lowest), max(0, lowest)) if lowest else (-1, 1)


def _interval(estimate: _Estimate, lowest: float, highest: float) -> tuple[float, float]:
    mean, errors, clusters, rounds = estimate
    # In units of the scores' range, so that cubes neither overflow nor vanish.
    unit = highest - lowest
    errors = errors / unit
    variance = float(errors @ errors)

    if clusters < 1 + 1e-9 or math.sqrt(variance) * unit <= 1e-12 * abs(mean):
        # No variation to measure. Allow for the largest share of different rounds that could
        # have gone unseen, all at one end of the range.
        share = 1 - 0.025 ** (1 / clusters)
        if rounds < ENOUGH_ROUNDS:
            return mean - share * unit, mean + share * unit
        return mean - share * max(0, mean - lowest), mean + share * max(0, highest - mean)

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
    return mean - unit * min(below, 1), mean + unit * min(above, 1)
