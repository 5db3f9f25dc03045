"""Totals by cluster of rounds, in memory that does not grow with the run.

The games of a round share a seed or an opening, so only whole rounds are independent, and rounds
that repeat are not even that. Each round goes to a bucket chosen by its fingerprint. Repeats meet
there; unrelated rounds that also meet have independent errors, so sums of squares stay unbiased.
"""

import numpy as np
from scipy.special import stdtrit

from arena.stats.arrays import Booleans, Floats, Integers, Numbers

BUCKETS = 4096  # Folding then adds about 1% of noise to an interval's width.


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
