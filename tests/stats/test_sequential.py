import math

import numpy as np
import pytest
from scipy.optimize import minimize

from arena.results.stats.sequential import PairedGamesTest, PairedScoresTest

pytestmark = pytest.mark.filterwarnings("error")


def games(margin=20):
    return PairedGamesTest(margin, alpha=0.05, beta=0.05)


def scores(margin=0.2):
    return PairedScoresTest(margin, alpha=0.05, beta=0.05)


def fed(test, observations):
    test.add(np.asarray(observations))
    return test


def state(test):
    return test.verdict, test.rounds, test.llr


@pytest.mark.parametrize(
    ("make", "value", "verdict", "rounds"),
    [
        (games, 2, "stronger", 54),
        (games, 1, "not stronger", 51),
        (games, 0, "not stronger", 51),
        (scores, 0.1, "stronger", 20),
        (scores, 0, "not stronger", 150),
        (scores, -7, "not stronger", 15),
    ],
)
def test_constant_results_stop(make, value, verdict, rounds):
    test = fed(make(), [value] * 1000)
    assert (test.verdict, test.rounds) == (verdict, rounds)
    assert 2.99 < abs(test.llr) < 4


@pytest.mark.parametrize("value", [0, 1, 2])
@pytest.mark.parametrize(("make", "margin"), [(games, 400), (games, 1e6), (scores, 2)])
def test_no_margin_decides_on_a_handful_of_rounds(make, margin, value):
    test = fed(make(margin), [value] * 7)
    assert test.verdict is None
    assert fed(test, [value] * 13).verdict is not None
    assert math.isfinite(test.llr)


@pytest.mark.parametrize("make", [games, scores])
@pytest.mark.parametrize("chunk", [1, 37])
def test_chunking_changes_nothing(make, chunk):
    rng = np.random.default_rng(0)
    observations = rng.binomial(4, 0.55, 2000) / 2 if make is games else rng.normal(0.2, 1, 2000)
    test = fed(make(), [])
    for start in range(0, len(observations), chunk):
        test.add(observations[start : start + chunk])
    assert test.verdict is not None
    assert state(test) == state(fed(make(), observations))


def test_the_pentanomial_ratio_matches_a_general_optimiser():
    points, counts = np.arange(5) / 2, np.array([3, 9, 20, 12, 6])

    def least_loss(mean):
        constraint = {"type": "eq", "fun": lambda p: [p.sum() - 1, p @ points - mean]}
        return minimize(
            lambda p: -counts @ np.log(p),
            counts / counts.sum(),
            bounds=[(1e-6, 1)] * 5,
            constraints=constraint,
        ).fun

    test = fed(games(), np.random.default_rng(0).permutation(np.repeat(points, counts)))
    assert test.rounds == 50
    assert test.llr == pytest.approx(least_loss(1) - least_loss(2 / (1 + 10**-0.05)), abs=1e-4)


def test_the_unit_of_score_is_immaterial():
    differences = np.random.default_rng(0).normal(0.1, 1, 50)
    small, large = (fed(scores(), unit * differences).llr for unit in (1e-9, 1e9))
    assert small == pytest.approx(large)


def test_one_huge_score_does_not_decide():
    assert fed(scores(), [1, -1] * 15 + [1e9]).verdict is None


@pytest.mark.parametrize("truth", [0, 1])
@pytest.mark.parametrize(
    ("make", "sample", "fixed_rounds"),
    [
        (lambda: games(100), lambda rng, truth: rng.binomial(2, 0.5 + 0.14 * truth, 50), 67),
        (scores, lambda rng, truth: rng.normal(0.2 * truth, 1, 300), 272),
        (scores, lambda rng, truth: 0.2 * truth + 1 - rng.exponential(size=300), 272),
    ],
    ids=["games", "normal scores", "skewed scores"],
)
def test_error_rates_hold_in_fewer_rounds_than_a_fixed_test(make, sample, fixed_rounds, truth):
    rng = np.random.default_rng(0)
    tests = [make() for _ in range(500)]
    for test in tests:
        while test.verdict is None:
            test.add(sample(rng, truth))
    errors = np.mean([(test.verdict == "stronger") != truth for test in tests])
    assert errors < 0.075  # 5%, and two and a half standard errors of this simulation.
    assert np.mean([test.rounds for test in tests]) < 0.8 * fixed_rounds


@pytest.mark.parametrize(
    ("settings", "named"),
    [((0, 0.05, 0.05), "margin"), ((20, 0, 0.05), "alpha"), ((20, 0.05, math.nan), "beta")],
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(ValueError, match=named):
        PairedGamesTest(*settings)


@pytest.mark.parametrize(("make", "value"), [(games, 0.75), (scores, math.inf)])
def test_impossible_observations_are_refused(make, value):
    with pytest.raises(ValueError, match="must be"):
        fed(make(), [value])
