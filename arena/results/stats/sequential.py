"""Sequential tests of "no difference" against "A is stronger by the margin".

Both are generalised sequential probability ratio tests: after each round they compare the best
explanation of the results under each hypothesis, and stop once one is likelier by enough.
"""

import math
from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from arena.results.stats.bradley_terry import ELO
from arena.results.stats.clusters import Booleans, Floats, Numbers
from arena.results.stats.special import expit

Verdict = Literal["stronger", "not stronger", "undecided"]

BATCH = 4096  # Rounds weighed at once, which bounds memory and the work wasted past a verdict.
ROUND_POINTS = np.array([[0.0], [0.5], [1.0], [1.5], [2.0]])


class SequentialTest(ABC):
    """`alpha` is the chance of "stronger" for equal agents; `beta`, of missing the margin."""

    _rounds_to_fail = 8  # The fewest on which each verdict is given.
    _rounds_to_pass = 8

    def __init__(self, margin: float, alpha: float, beta: float) -> None:
        if not 0 < margin < math.inf:
            raise ValueError(f"the margin must be a positive number, not {margin}")
        for name, rate in (("alpha", alpha), ("beta", beta)):
            if not 0 < rate <= 0.5:
                raise ValueError(f"{name} must be above 0 and at most 0.5, not {rate}")
        # A little wider than Wald's bounds, which let either error exceed its stated rate.
        self.bounds = (math.log(beta), -math.log(alpha))
        self.verdict: Literal["stronger", "not stronger"] | None = None
        self.rounds = self.distinct_rounds = 0
        self.llr = 0.0
        self._totals = self._summands(np.empty(0)).sum(axis=1)

    def add(self, observations: Numbers, fresh: Booleans | None = None) -> None:
        """Take the next rounds in order. Those after the deciding one are ignored.

        `fresh` is false for each round that repeats an earlier one move for move.
        """
        fresh = np.ones(len(observations), np.bool_) if fresh is None else fresh
        for start in range(0, len(observations), BATCH):
            if self.verdict is None:
                part = slice(start, start + BATCH)
                self._advance(np.asarray(observations[part], dtype=np.float64), fresh[part])

    def _advance(self, observations: Floats, fresh: Booleans) -> None:
        # Summing on from the old totals rounds the same way however the rounds were chunked.
        summands = np.column_stack([self._totals, self._summands(observations)])
        totals = summands.cumsum(axis=1)[:, 1:]
        rounds = self.rounds + np.arange(1.0, len(observations) + 1)
        distinct = self.distinct_rounds + np.cumsum(fresh)
        # Repeats keep their share of the results, which dropping them would bias, but the
        # evidence is only that of as many rounds as differ.
        llr = self._llr(totals, rounds) * (distinct / rounds)

        lower, upper = self.bounds
        decisive = (llr <= lower) & (distinct >= self._rounds_to_fail)
        decisive |= (llr >= upper) & (distinct >= self._rounds_to_pass)
        last = int(decisive.argmax()) if decisive.any() else -1
        self._totals, self.rounds, self.llr = totals[:, last], int(rounds[last]), float(llr[last])
        self.distinct_rounds = int(distinct[last])
        if decisive[last]:
            self.verdict = "stronger" if self.llr > 0 else "not stronger"

    @abstractmethod
    def _summands(self, observations: Floats) -> Floats:
        """What each round adds to the running totals: (totals, rounds)."""

    @abstractmethod
    def _llr(self, totals: Floats, rounds: Floats) -> Floats:
        """The log-likelihood ratio after each round."""


class PairedGamesTest(SequentialTest):
    """For two players. An observation is A's points from both seats of one opening, 0 to 2."""

    def __init__(self, margin_elo: float, alpha: float, beta: float) -> None:
        super().__init__(margin_elo, alpha, beta)
        # Kept short of a clean sweep, under which a single draw would be impossible.
        self._points_at_margin = 2 * min(float(expit(margin_elo / ELO)), 1 - 1e-9)

    def _summands(self, observations: Floats) -> Floats:
        outcomes = observations == ROUND_POINTS
        if not outcomes.any(axis=0).all():
            raise ValueError("a round's points must be 0, 0.5, 1, 1.5 or 2")
        return np.asarray(outcomes, dtype=np.float64)

    def _llr(self, totals: Floats, rounds: Floats) -> Floats:
        return _misfit(totals, mean=1) - _misfit(totals, mean=self._points_at_margin)


def _misfit(counts: Floats, mean: float) -> Floats:
    """The log-likelihood lost by making the outcomes `counts` (5, rounds) average `mean`.

    The likeliest such distribution divides each frequency by 1 + tilt * (points - mean), for the
    tilt that maximises the result. The bracket keeps every divisor positive, and reaching one of
    its ends means giving some chance to a 0-2 or 2-0 that has not yet happened.
    """
    excess = ROUND_POINTS - mean
    weighted = counts * excess
    low, high = -1 / (2 - mean), 1 / mean
    tilt = np.full(counts.shape[1], (low + high) / 2)
    step = (high - low) / 4
    while step > 1e-7:
        tilt += np.copysign(step, (weighted / (1 + tilt * excess)).sum(axis=0))
        step /= 2
    misfit: Floats = (counts * np.log1p(tilt * excess)).sum(axis=0)
    return misfit


class PairedScoresTest(SequentialTest):
    """For games ranked by score. An observation is A's score minus B's in one round.

    The margin is in standard deviations of that difference, so the unit of score is immaterial.
    """

    def __init__(self, margin: float, alpha: float, beta: float, players: int = 1) -> None:
        super().__init__(margin, alpha, beta)
        # Scores have no bounds, so A's rare disasters need time to show. Betting games are made
        # of them: many small pots won, and a few large ones lost.
        self._rounds_to_pass = 20 if players == 1 else 40
        self._margin = margin

    def _summands(self, observations: Floats) -> Floats:
        if not np.isfinite(observations).all():
            raise ValueError("a difference of scores must be finite")
        return np.stack([observations, observations**2, observations**2 * observations])

    def _llr(self, totals: Floats, rounds: Floats) -> Floats:
        # Normal likelihoods, each with its best variance. They depend only on the mean over the
        # root mean square, which no outlier can push past 1.
        mean, square, cube = totals / rounds
        lead = mean / np.sqrt(np.where(square > 0, square, 1))
        half = self._margin * lead / 2
        per_round = np.arcsinh(half) + half * (half + np.hypot(half, 1)) - self._margin**2 / 2
        # If A wins small and loses big, a spell without a big loss both raises the mean and
        # shrinks the variance. That makes the lead noisier than normal by about this factor.
        # Evidence against A comes from leads near zero, where the effect is slight.
        size = np.where(per_round > 0, np.maximum(lead, self._margin), self._margin / 4)
        noise = 1 - size * _skewness(mean, square, cube)
        llr: Floats = rounds * per_round / np.maximum(noise, 1)
        return llr


def _skewness(mean: Floats, square: Floats, cube: Floats) -> Floats:
    """From the first three raw moments; zero where the variance is mere rounding error."""
    variance = square - mean**2
    variance[variance <= 1e-8 * square] = np.inf
    skewness: Floats = (cube - mean * (3 * square - 2 * mean**2)) / variance / np.sqrt(variance)
    return skewness
