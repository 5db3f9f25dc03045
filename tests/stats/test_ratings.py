import runpy
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from arena.results.stats import bradley_terry
from arena.results.stats.bradley_terry import ELO
from arena.results.stats.ratings import rate

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "rating_coverage.py"
simulated = SimpleNamespace(**runpy.run_path(str(BENCHMARK)))


def rounds_of(results, games=2, identical=False):
    """A window from {pair: the first agent's points in each round}; NaN is not played."""
    points = np.array(list(results.values()), dtype=float)
    prints = simulated.fingerprints(np.random.default_rng(0), points.shape[1])
    if identical:
        prints[:] = prints[0]
    played = np.where(np.isnan(points), 0, games)
    return simulated.Window(prints, np.array(list(results)), np.nan_to_num(points), played)


def table_of(window, agents=None, anchor=None):
    return rate(simulated.tally(agents or window.pairs.max() + 1, [window]), anchor)


def widths(table):
    return table.high - table.low


def test_the_prior_barely_moves_a_well_measured_rating():
    table = table_of(rounds_of({(0, 1): [1] * 150 + [0.5] * 10 + [0] * 40}, games=1))
    assert table.rating == pytest.approx([107, -107], abs=0.5)


def test_ample_games_give_the_standard_error_of_whole_rounds():
    points = np.tile([1, 1, 1, 1, 1, 1, 0, 2], 100)
    _, high = table_of(rounds_of({(0, 1): points})).difference(0, 1)
    assert high == pytest.approx(1.96 * points.std() / 800**0.5 * 2 * ELO, rel=0.03)


@pytest.mark.parametrize(
    ("window", "agents"),
    [
        pytest.param(rounds_of({(0, 1): [2] * 50}), 2, id="100-0"),
        pytest.param(rounds_of({(0, 1): [2] * 200_000}), 2, id="400000-0"),
        pytest.param(rounds_of({(0, 1): [1] * 50}), 2, id="all draws"),
        pytest.param(rounds_of({(0, 1): [1]}, games=1), 2, id="one game"),
        pytest.param(rounds_of({(0, 1): [2, 0]}), 2, id="two rounds"),
        pytest.param(rounds_of({(0, 1): [np.nan]}), 2, id="nothing played"),
        pytest.param(rounds_of({(0, 1): [2, 1, 0]}), 3, id="idle agent"),
        pytest.param(rounds_of({(0, i): [2, i % 3, 2] for i in range(1, 6)}), 6, id="gauntlet"),
        pytest.param(rounds_of({(0, 1): [2, 2, 1], (3, 2): [0, 1, 1]}), 4, id="disconnected"),
        pytest.param(rounds_of({(i, i + 1): [2] * 500 for i in range(29)}), 30, id="ladder"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_results_give_finite_intervals_around_the_rating(window, agents):
    table = table_of(window, agents)
    assert np.isfinite([table.low, table.high]).all()
    assert (table.low < table.rating).all()
    assert (table.rating < table.high).all()
    assert table.rating.sum() == pytest.approx(0, abs=1e-3)
    low, high = table.difference(0, agents - 1)
    assert -np.inf < low < table.rating[0] - table.rating[-1] < high < np.inf


def test_a_clean_sweep_is_decisive_and_open_ended():
    table = table_of(rounds_of({(0, 1): [2] * 50}))
    low, high = table.difference(0, 1)
    assert 400 < low < 700
    assert high > 2500


def test_disconnected_groups_cannot_be_told_apart():
    table = table_of(rounds_of({(0, 1): [2, 2, 1, 0] * 50, (2, 3): [1, 2, 0, 1] * 50}))
    assert table.difference(0, 1)[0] > 0
    assert table.difference(0, 2)[0] < -1000


@pytest.mark.parametrize("points", [1, 1.5, 2])
def test_identical_rounds_are_as_uncertain_as_one(points):
    repeated = table_of(rounds_of({(0, 1): [points] * 50}, identical=True))
    single = table_of(rounds_of({(0, 1): [points]}))
    assert repeated.difference(0, 1) == pytest.approx(single.difference(0, 1), rel=0.01)


def test_an_agent_with_no_games_does_not_blur_the_rest():
    window = rounds_of({(0, 1): [2, 1, 0, 2] * 20})
    assert widths(table_of(window, 3))[:2] == pytest.approx(widths(table_of(window, 2)))


def test_an_agent_with_one_round_is_uncertain_in_a_long_run():
    results = {(0, 1): [2, 1, 0, 1] * 100, (0, 2): [1] + [np.nan] * 399}
    table = table_of(rounds_of(results))
    assert table.difference(0, 1)[1] < 30
    assert table.difference(0, 2)[1] > 400


def test_an_anchor_sits_at_zero_and_others_are_differences_from_it():
    window = simulated.two_players(np.random.default_rng(0), np.array([100.0, 0, -100]), 40)
    centred, anchored = table_of(window), table_of(window, anchor=2)
    assert anchored.rating == pytest.approx(centred.rating - centred.rating[2])
    assert anchored.low[2] == anchored.rating[2] == anchored.high[2] == 0
    assert (anchored.low[0], anchored.high[0]) == pytest.approx(centred.difference(0, 2))
    assert centred.difference(2, 0) == pytest.approx((-anchored.high[0], -anchored.low[0]))


def test_the_table_does_not_depend_on_how_rounds_are_split_into_windows():
    whole = simulated.one_player(np.random.default_rng(0), np.linspace(-200, 200, 5), 60)
    parts = (
        simulated.Window(
            whole.fingerprints[cut], whole.pairs, whole.points[:, cut], whole.games[:, cut]
        )
        for cut in (slice(0, 1), slice(1, 1), slice(1, 60))
    )
    assert rate(simulated.tally(5, parts)).low == pytest.approx(table_of(whole).low)


def test_a_long_run_takes_flat_memory_and_keeps_narrowing():
    rng = np.random.default_rng(0)
    window = rounds_of({(0, 1): [0, 1, 1, 2] * 1024})
    windows = (window._replace(fingerprints=simulated.fingerprints(rng, 4096)) for _ in range(250))
    tracemalloc.start()
    table = rate(simulated.tally(2, windows))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6
    assert widths(table) == pytest.approx(widths(table_of(window)) / 250**0.5, rel=0.05)


@pytest.mark.parametrize("play", [simulated.one_player, simulated.two_players])
@pytest.mark.parametrize(("rounds", "most"), [(10, 0.995), (200, 0.98)])
def test_intervals_cover_simulated_strengths(play, rounds, most):
    rng = np.random.default_rng(0)
    for share in simulated.rating_coverage(play, 10, rounds, span=400, rng=rng, leagues=80):
        assert 0.9 <= share <= most


@pytest.mark.parametrize(("rounds", "anchor"), [(1, None), (20, None), (20, 3)])
def test_a_large_leagues_intervals_are_those_of_the_exact_likelihood(rounds, anchor, monkeypatch):
    window = simulated.two_players(np.random.default_rng(0), np.linspace(-800, 800, 60), rounds)
    quick = table_of(window, anchor=anchor)
    monkeypatch.setattr(bradley_terry, "_SMALL_MOVE", 0)
    exact = table_of(window, anchor=anchor)
    assert 0 < np.abs([quick.low - exact.low, quick.high - exact.high]).max() < 1e-4
