import numpy as np
import pytest

from arena.results.stats.means import MeanScores


def interval_of(scores, fingerprints=None, games=1, others=()):
    scores = np.array([scores], dtype=float)
    if fingerprints is None:
        fingerprints = np.arange(scores.size)
    means = MeanScores(1)
    means.add(fingerprints, games * scores, np.full(scores.shape, games))
    run = [*scores[0], *others]
    return tuple(column[0] for column in means.intervals(min(run), max(run)))


def test_symmetric_scores_give_students_interval():
    assert interval_of(range(10)) == pytest.approx((4.5, 2.334, 6.666), abs=1e-3)


def test_games_that_share_a_round_count_once():
    assert interval_of(range(10), games=2) == pytest.approx(interval_of(range(10)))


def test_repeated_rounds_count_once():
    repeated = interval_of(np.tile(range(10), 50), np.tile(range(10), 50))
    assert repeated == pytest.approx(interval_of(range(10)), abs=0.02)


def test_the_interval_leans_towards_a_long_tail():
    mean, low, high = interval_of([0] * 30 + [1] * 9 + [20])
    assert high - mean > 1.5 * (mean - low)


@pytest.mark.parametrize("scores", [[0] * 100, [0.1] * 7, [500], [0], [-1, 1]])
@pytest.mark.filterwarnings("error")
def test_degenerate_scores_give_a_finite_interval_of_some_width(scores):
    mean, low, high = interval_of(scores)
    assert mean == pytest.approx(np.mean(scores))
    assert -np.inf < low < mean - 0.01
    assert mean + 0.01 < high < np.inf


@pytest.mark.parametrize(
    ("score", "others", "interval"),
    [(1000, [], (963.8, 1000)), (-200, [], (-200, -192.8)), (0, [1000], (0, 36.2))],
)
def test_a_constant_score_has_an_interval_within_the_runs_range(score, others, interval):
    assert interval_of([score] * 100, others=others)[1:] == pytest.approx(interval, abs=1)


def test_one_game_says_nothing_of_the_highest_score():
    assert interval_of([100]) == pytest.approx((100, 2.5, 197.5))


def test_one_dominant_round_leaves_the_whole_range_open():
    fingerprints = np.array([0] * 999 + [1])
    mean, low, high = interval_of([0] * 999 + [3], fingerprints)
    assert (low, high) == pytest.approx((mean - 3, mean + 3))


def test_an_agent_with_no_games_has_no_mean():
    means = MeanScores(2)
    for start in (0, 2):
        means.add(start + np.arange(2), np.array([[1, 3], [0, 0]]), np.array([[1, 1], [0, 0]]))
    played, idle = np.transpose(means.intervals(1, 3))
    assert played[1] < played[0] == 2 < played[2]
    assert np.isnan(idle).all()


def test_intervals_cover_the_mean_of_skewed_scores():
    rng = np.random.default_rng(0)
    runs = (interval_of(rng.exponential(size=30)) for _ in range(1000))
    assert 0.93 <= np.mean([low <= 1 <= high for _, low, high in runs]) <= 0.98
