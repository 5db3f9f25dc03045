import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.store.blocks import CHUNK, narrowed, pack, unpack


@given(st.lists(st.floats() | st.integers(-40_000, 40_000), min_size=1, max_size=4))
def test_narrowing_a_column_loses_nothing(numbers):
    column = np.array(numbers, np.float64)
    for stored in unpack(*pack([narrowed(column), column]), len(column)):
        np.testing.assert_array_equal(stored, column)


@pytest.mark.parametrize(("number", "size"), [(-128, 1), (128, 2), (2**15, 8), (0.5, 8)])
def test_a_column_is_as_narrow_as_it_can_be(number, size):
    assert narrowed(np.array([0.0, number])).itemsize == size


class Fickle(arena.Agent):
    def act(self, batch):
        return np.where(batch.keys % 50 == 0, -1, batch.random_actions())


def test_standings_over_several_windows_agree_with_the_games():
    result = arena.league("tictactoe", ["random", "random-static", Fickle], games=2 * CHUNK + 20)
    lines = list(arena.export())
    for standing in result.standings:
        own = [
            (line, line["players"].index(standing.agent))
            for line in lines
            if standing.agent in line["players"]
        ]
        scores = np.array([line["scores"][seat] for line, seat in own])
        record = standing.wins, standing.draws, standing.losses
        assert record == tuple((scores == score).sum() for score in (1, 0, -1))
        assert standing.mean_score == pytest.approx(scores.mean())
        assert standing.forfeits == sum(line["culprit"] == seat for line, seat in own)
    assert result.distinct_games == len({(*line["players"], *line["actions"]) for line in lines})
    assert max(standing.forfeits for standing in result.standings) > 100


def test_more_games_narrow_the_interval_of_agents_that_play_alike():
    class Leftmost(arena.Agent):
        def act(self, batch):
            return batch.legal.argmax(axis=1)

    few, many = (
        arena.league("dice", [Leftmost, Leftmost], games=games).standings[0].rating_high
        for games in (100, 2000)
    )
    assert many < few / 10
