"""Counting distinct fingerprints in flat memory."""

import numpy as np

from arena.engine.records import FINGERPRINT_RANGE
from arena.results.stats.clusters import Integers

KEPT = 2**20
_SPARE = KEPT // 2


class DistinctCounter:
    """Exact up to a million values; beyond, an estimate with a standard error of 0.1%.

    Only the smallest `KEPT` values are held. Fingerprints are uniform, so the share of the range
    that those fill tells how many there are in all.
    """

    def __init__(self) -> None:
        self._values = np.empty(KEPT + _SPARE, dtype=np.int64)
        self._size = self._sorted = 0
        self._ceiling = FINGERPRINT_RANGE  # Every value seen below this is held.

    def add(self, fingerprints: Integers) -> None:
        fingerprints = fingerprints.ravel()
        for start in range(0, len(fingerprints), _SPARE):
            batch = fingerprints[start : start + _SPARE]
            batch = batch.compress(batch < self._ceiling)
            if self._size + len(batch) > len(self._values):
                self._compact()
            self._values[self._size : self._size + len(batch)] = batch
            self._size += len(batch)

    def count(self) -> int:
        self._compact()
        return self._size * FINGERPRINT_RANGE // self._ceiling

    def _compact(self) -> None:
        # Sorting in place needs less time and memory than `np.unique`.
        values = self._values[: self._size]
        values[self._sorted :].sort()
        values.sort(kind="stable")  # This finds the two sorted runs, and only merges them.
        is_new = np.ones(len(values), dtype=np.bool_)
        is_new[1:] = values[1:] != values[:-1]
        distinct = values[is_new]
        if len(distinct) > KEPT:
            self._ceiling = int(distinct[KEPT])
        self._size = self._sorted = min(len(distinct), KEPT)
        self._values[: self._size] = distinct[:KEPT]
