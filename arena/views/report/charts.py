"""The arithmetic of charts. Places are percentages, so that a chart fits any width."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from arena.engine.rules import Array

_FEWEST_BINS, _MOST_BINS = 11, 44
_PREFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    least_step: float = 0.0

    @classmethod
    def around(cls, values: Iterable[float | None], margin: float = 0.04) -> Self:
        known = [value for value in values if value is not None and math.isfinite(value)] or [0]
        low, high = min(known), max(known)
        room = (high - low) * margin if high > low else max(1.0, abs(low) / 10)
        return cls(low - room, high + room)

    def place(self, value: float) -> float:
        """A value beyond the axis is put at its end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def from_end(self, value: float) -> float:
        return round(100 - self.place(value), 2)

    def ticks(self, most: int = 6) -> list[tuple[float, str]]:
        """The places and names of round values."""
        step = max(_round_up((self.high - self.low) / most), self.least_step)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        largest = max(-self.low, self.high)
        # A prefix pays only where it leaves few decimals, and where there are digits to save.
        fitting = (pair for pair in _PREFIXES if step >= pair[0] / 10 and largest >= 5 * pair[0])
        unit, prefix = next(fitting, (1, ""))
        return [
            (self.place(n * step), f"{n * step / unit:,.10g}{prefix}" if n else "0")
            for n in multiples
        ]


@dataclass(frozen=True)
class Bins:
    """Equal ranges of values. Each holds its lower edge."""

    start: float
    width: float
    count: int
    whole: bool
    """Whether the values are whole numbers."""

    @classmethod
    def covering(cls, values: ArrayLike) -> Self:
        array = np.asarray(values, np.float64)
        low, high, whole = float(array.min()), float(array.max()), not (array % 1).any()
        width = max(_round_up((high - low) / _MOST_BINS) if high > low else 1, whole)
        start = min(math.floor(low / width) * width, low)
        count = int((high - start) / width) + 1
        # Empty bins on both sides keep a handful of values from becoming a few huge bars.
        spare = max(0, _FEWEST_BINS - count) // 2
        before = min(spare, int(start / width)) if start >= 0 else spare
        return cls(start - before * width, width, count + 2 * spare, whole)

    @property
    def axis(self) -> Axis:
        # A bar for one whole number stands over that number, not to the right of it.
        start = self.start - 0.5 * self.whole
        return Axis(start, start + self.count * self.width, least_step=self.whole)

    def tally(self, values: ArrayLike, weights: ArrayLike | None = None) -> list[tuple[str, int]]:
        """The name of each bin, and how many of the values it holds."""
        indices = ((np.asarray(values) - self.start) / self.width).astype(np.int64)
        counts = np.bincount(indices, weights, minlength=self.count)
        return [(self._name(index), int(count)) for index, count in enumerate(counts)]

    def _name(self, index: int) -> str:
        low = self.start + index * self.width
        high = low + self.width - self.whole
        return f"{low:,.10g}" if high == low else f"{low:,.10g} to {high:,.10g}"


@dataclass(frozen=True)
class Distribution:
    bars: list[tuple[str, int]]
    lowest: float
    median: float
    highest: float

    @classmethod
    def of(cls, values: Array, bins: Bins, weights: Array | None = None) -> Self:
        # NumPy weighs only by a method that takes the lower of two middle values.
        middle = functools.partial(np.quantile, q=0.5, weights=weights, method="inverted_cdf")
        median = (middle(values) - middle(-values)) / 2
        return cls(bins.tally(values, weights), values.min(), float(median), values.max())


def _round_up(size: float) -> float:
    """The next of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(size))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= size)
