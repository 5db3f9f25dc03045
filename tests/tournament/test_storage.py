from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.results import rounds
from arena.store.blocks import CHUNK, narrowed, pack
from arena.store.runs import Store


@given(st.lists(st.floats() | st.integers(-40_000, 40_000), min_size=1, max_size=4))
def test_narrowing_a_column_loses_nothing(numbers):
    column = np.array(numbers, np.float64)
    (kind,), packed = pack([narrowed(column)])
    np.testing.assert_array_equal(np.frombuffer(packed, kind), column)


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


@pytest.mark.parametrize("players", [1, 2, 3])
def test_blocks_that_are_read_together_add_up_as_they_do_alone(players, folder, monkeypatch):
    (folder / "game.py").write_text(
        "import dataclasses, party_games\n"
        "def stats(state):\n"
        "    scores = list(state['score'])\n"
        "    rare = {'rare': 1} if scores[0] > 9 else {}\n"
        "    return {'each': scores, 'third': scores[0] / 3} | rare\n"
        "def game():\n"
        f"    return dataclasses.replace(party_games.dice({players}), stats=stats)\n"
    )

    class Stuck(arena.Agent):
        def act(self, batch):
            return np.full(len(batch), -1)

    agents = [*(f"r{index}=random" for index in range(4)), Fickle, Stuck]
    arena.league("game.py", agents, games=60, name="run")
    together = arena.league("game.py", agents, games=48, name="run")  # This cuts into blocks.
    part = arena.show(where="third>2")
    monkeypatch.setattr(rounds, "_BLOCKS_AT_ONCE", 1)
    assert (arena.show(), arena.show(where="third>2")) == (together, part)
    assert {"each", "third", "rare"} == {name for s in together.standings for name in s.stats}


def test_an_open_store_sees_the_games_that_another_command_adds(folder):
    arena.match("pile", "random", games=2, name="run")
    with Store(folder / "home") as store:
        run = store.run()
        longer = replace(run, waves=[[each._replace(stop=4) for each in run.waves[0]]])
        assert (store.count_games(run), store.count_games(longer)) == (2, 2)
        assert list(store.missing(longer).values()) == [[range(1, 4)]]
        arena.match("pile", "random", games=8, name="run")
        assert (store.count_games(longer), store.missing(longer)) == (8, {})


def test_more_games_narrow_the_interval_of_agents_that_play_alike():
    class Leftmost(arena.Agent):
        def act(self, batch):
            return batch.legal.argmax(axis=1)

    few, many = (
        arena.league("dice", [Leftmost, Leftmost], games=games).standings[0].rating_high
        for games in (100, 2000)
    )
    assert many < few / 10
