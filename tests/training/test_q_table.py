import numpy as np
import pytest

import arena
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.value.q_table import state_keys
from every_reply import table_results
from toy_games import toy

NIM = toy("nim", "compiled=true")


def action_values(trained, observation):
    table = load_model(trained.path).weights
    key = state_keys(np.array([observation], np.float32), np.zeros(1))
    return table["values"][table["keys"] == key][0]


def test_no_sequence_of_replies_beats_it_at_tictactoe():
    novice, expert = (arena.train("tictactoe", "q-table", steps=n) for n in (1, 1_000_000))
    for seat in (0, 1):
        assert table_results(novice, seat).min() == -1
        assert table_results(expert, seat).min() == 0


@pytest.mark.parametrize(
    ("game", "observation", "values"),
    [
        (toy("endless", "really_ends=false"), [1], [1 / (1 - 0.5)]),
        (toy("endless", "really_ends=true"), [1], [1 / (1 - 0.25)]),
        (toy("lure"), [1], [0, 5]),
        (toy("again"), [1, 0], [0, 0.5]),
        (toy("nim", "stones=3"), np.eye(4)[3], [-0.5, -0.5, 1]),
    ],
    ids=["time-limit", "real-ending", "legal-actions", "same-mover", "other-mover"],
)
def test_targets(game, observation, values):
    trained = arena.train(game, "q-table:gamma=0.5,decay=0.9,epsilon=1", steps=10_000)
    assert action_values(trained, observation) == pytest.approx(values, abs=0.1)


@pytest.mark.parametrize("opponent", ["pool", "random"])
def test_it_learns_against_an_opponent(opponent):
    trained = arena.train(NIM, "q-table", steps=10_000, opponent=opponent)
    assert arena.match(NIM, trained, "random", games=100).pairings[0].wins > 90


def test_a_game_with_too_many_states_is_refused():
    with pytest.raises(arena.InputError, match="has over 100,000 states"):
        arena.train("connect4", "q-table", steps=1_000_000)
    with pytest.raises(arena.InputError, match="has over 50 states"):
        arena.train("tictactoe", "q-table:max_states=50", steps=1)


def test_a_late_refusal_says_that_the_model_so_far_is_kept():
    with pytest.raises(arena.InputError, match=r"train a new model.*saved so far is kept"):
        arena.train("connect4", "q-table:max_states=10000", steps=40_000, save="partial")
    assert arena.match("connect4", "partial", "random", games=2).games == 2


def test_resuming_keeps_the_table():
    def checkpoint(**settings):
        trained = arena.train("tictactoe", "q-table", steps=2048, save="mine", **settings)
        return load_tensors(trained.path.with_suffix(".checkpoint"))[0]

    before, after = checkpoint(), checkpoint(resume=True)
    known = len(before["keys"])
    assert after["keys"][:known].tolist() == before["keys"].tolist()
    assert (after["updates"][:known] >= before["updates"]).all()
    assert after["updates"].sum() == 4096
