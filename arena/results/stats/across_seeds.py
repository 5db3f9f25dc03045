"""Estimates and tests for learners that were each trained on a few seeds.

A learner's scores are an array of shape (runs, rounds): each training run's model played the same
rounds. Both the runs and the rounds are samples, so every interval allows for both.
"""

import math
from typing import NamedTuple

import numpy as np

from arena.results.stats.clusters import Floats
from arena.results.stats.special import Z_95

FEWEST_RUNS = 3
"""For a verdict. With two, equal learners that each succeed half the time split 1 time in 8."""
_ALPHA = 0.05


class Estimate(NamedTuple):
    """With a 95% interval, which one run cannot give."""

    value: float
    low: float | None = None
    high: float | None = None


def mean(scores: Floats) -> Estimate:
    runs = scores.mean(axis=1)
    return _estimate(runs.mean(), _variance_of_mean(runs), len(runs) - 1, scores.mean(axis=0))


def interquartile_mean(scores: Floats) -> Estimate:
    """Of the middle half of the runs, with the interval of Tukey and McLaughlin."""
    runs = np.sort(scores.mean(axis=1))
    cut = len(runs) // 4
    middle = runs[cut : len(runs) - cut]
    winsorised = runs.clip(middle[0], middle[-1])
    squares = winsorised.var() * len(runs)
    variance = squares / max(1, len(middle) * (len(middle) - 1))
    return _estimate(middle.mean(), variance, len(middle) - 1, scores.mean(axis=0))


def lead(a: Floats, b: Floats, comparisons: int = 1) -> Estimate:
    """A's mean less B's. The intervals of that many `comparisons` all hold 95% of the time.

    Welch's statistic, with Hsu's degrees of freedom: those of the smaller sample. Welch's own
    exceed 5% of false calls when runs either succeed or fail, as is usual in learning.
    """
    first, second = a.mean(axis=1), b.mean(axis=1)
    variance = _variance_of_mean(first) + _variance_of_mean(second)
    rounds = a.mean(axis=0) - b.mean(axis=0)
    fewest = min(len(a), len(b))
    freedom = fewest - 1 if fewest >= FEWEST_RUNS else 0
    return _estimate(first.mean() - second.mean(), variance, freedom, rounds, _ALPHA / comparisons)


def chance_to_beat(a: Floats, b: Floats) -> Estimate:
    """That a new run of A outscores a new run of B, a tie being half.

    The interval is Newcombe's for the Mann-Whitney statistic, which stays wide after a clean sweep.
    """
    share = float(np.sign(a.mean(axis=1)[:, None] - b.mean(axis=1)).mean() + 1) / 2
    chance = np.linspace(0, 1, 1001)
    overlap = (1 - chance) / (2 - chance) + chance / (1 + chance)
    spread = 1 + ((len(a) + len(b)) / 2 - 1) * overlap
    error = np.sqrt(chance * (1 - chance) * spread / (len(a) * len(b)))
    plausible = chance[np.abs(chance - share) <= Z_95 * error]
    return Estimate(share, round(plausible[0].item(), 3), round(plausible[-1].item(), 3))


def _variance_of_mean(values: Floats) -> float:
    return float(values.var(ddof=1)) / len(values) if len(values) > 1 else 0.0


def _estimate(
    value: float, variance: float, freedom: int, rounds: Floats, alpha: float = _ALPHA
) -> Estimate:
    """`variance` and `freedom` are those of the runs. `rounds` is the same figure in each round."""
    from scipy.special import stdtrit  # Slow to import, and `show` loads this module.

    if freedom < 1:
        return Estimate(float(value))
    parts = (variance, freedom), (_variance_of_mean(rounds), max(1, len(rounds) - 1))
    half = math.hypot(*(stdtrit(df, 1 - alpha / 2) * math.sqrt(var) for var, df in parts))
    return Estimate(float(value), float(value) - half, float(value) + half)
