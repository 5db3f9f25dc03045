import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import arena
from arena_plugins.es import optimise


def nearness(weights):
    return -np.square(weights - np.arange(6).reshape(2, 3) / 3).sum()


def test_it_finds_the_optimum_and_leaves_its_input_alone():
    start = np.zeros((2, 3), np.float32)
    assert nearness(optimise(start, nearness, population=16)) > -0.001
    assert not start.any()


@pytest.mark.parametrize("form", [list, lambda parts: dict(enumerate(parts))])
def test_lists_and_dicts_of_arrays_keep_their_form(form):
    start = form([np.zeros((2, 3)), np.zeros(1)])
    found = optimise(start, lambda w: nearness(w[0]) - abs(w[1] + 1), population=16)
    assert type(found) is type(start)
    assert (nearness(found[0]), found[1][0]) == pytest.approx((0, -1), abs=0.05)


def test_the_seed_alone_decides_the_result():
    def found(**settings):
        return optimise(np.zeros((2, 3)), nearness, generations=5, **settings).tolist()

    with ThreadPoolExecutor(2) as executor:
        assert found(seed=1) == found(seed=1, map=executor.map) != found(seed=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"population": 7}, "population=7: should be a multiple of 2"),
        ({"weights": [np.nan]}, "only finite ones"),
        ({"weights": "many"}, "arrays of numbers"),
        ({"reward": lambda weights: None}, "one number, not None"),
        ({"reward": lambda weights: np.nan}, "one number, not nan"),
        ({"reward": lambda weights: weights}, "one number, not array"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(arena.InputError, match=message):
        optimise(**{"weights": [0.0, 1.0], "reward": sum} | change)


def test_the_manuals_example_fits_its_line():
    page = (Path(__file__).parents[2] / "docs/agents/optimise.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["best"] == pytest.approx([3, -1], abs=0.05)
