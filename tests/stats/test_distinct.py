import tracemalloc

import numpy as np
import pytest

from arena.results.stats.distinct import DistinctCounter


def test_counting_can_be_interleaved_with_adding():
    counter = DistinctCounter()
    assert counter.count() == 0
    counter.add(np.array([5, 0, 5, 2**62 - 1]))
    assert counter.count() == 3
    counter.add(np.array([0, 7]))
    assert counter.count() == 4


def test_a_million_values_are_counted_exactly_however_often_they_repeat():
    values = np.random.default_rng(0).integers(2**62, size=1_000_000)
    counter = DistinctCounter()
    counter.add(np.tile(values, 3))
    assert counter.count() == 1_000_000


def test_more_are_estimated_in_flat_memory():
    tracemalloc.start()
    counter = DistinctCounter()
    for seed in [*range(100), *range(20)]:
        counter.add(np.random.default_rng(seed).integers(2**62, size=50_000))
    count = counter.count()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == pytest.approx(5_000_000, rel=0.005)
    assert peak < 40e6
