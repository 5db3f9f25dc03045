"""No seat learns a choice or a card early."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import arena
from arena.engine.live import LiveGames
from party_games import bids, guess, party

BOTH = pytest.mark.parametrize("compiled", [False, True])


def after(rules, moves, seed=0):
    live = LiveGames(arena.Game(rules), np.array([seed]), np.array([7]), history=True)
    for move in moves:
        assert live.play(live.batch(), np.array([move])).all()
    return live


@BOTH
def test_a_tick_is_played_once_every_seat_has_chosen(compiled):
    rules = bids(compiled=compiled)
    assert after(rules, [2, 1]).column("score").tolist() == [[0, 0, 0]]
    live = after(rules, [2, 1, 0])
    assert (live.column("score").tolist(), live.column("player")) == ([[2, 1, 0]], 0)


@BOTH
def test_nothing_that_a_seat_is_given_depends_on_the_choices_before_its_own(compiled):
    def given(*earlier):
        batch = after(bids(compiled=compiled), [2, 1, 0, *earlier]).batch()
        assert batch.history == [[2, 1, 0]]
        state = batch.states.tobytes() if compiled else pickle.dumps(batch.states)
        return state, batch.observations.tobytes(), batch.legal.tobytes(), batch.keys.tobytes()

    assert given(0, 0) == given(2, 1)


@BOTH
def test_in_a_copy_the_earlier_seats_choose_again(compiled):
    live = after(bids(compiled=compiled), [2, 2])
    (state,), order = live.batch().states, []
    for action in (1, 0, 1):
        order.append(int(state["player"]))
        live.game.step(state, action)
    assert (order, list(state["score"]), state["steps"]) == ([2, 0, 1], [0, 1, 1], 3)


def test_rules_that_keep_the_actions_do_not_see_the_next_ones():
    rules = replace(bids(), step=lambda state, actions: state.update(last=actions))
    assert after(rules, [2, 1, 0, 1]).states[0]["last"].tolist() == [2, 1, 0]


def test_a_game_in_which_nobody_acts_is_at_fault():
    rules = replace(bids(), step=lambda state, actions: state["acting"].fill(False))
    with pytest.raises(arena.GameFault, match="no seat is `acting`"):
        after(rules, [0, 0, 0])


@BOTH
def test_a_copy_keeps_the_movers_card_and_deals_the_rivals_again(compiled):
    seeds = np.arange(500)
    live = LiveGames(arena.Game(guess(compiled)), seeds, seeds, history=True)
    batch, dealt = live.batch(), live.column("cards")
    copied = np.array([state["cards"] for state in batch.states])
    assert (copied[:, 0] == dealt[:, 0]).all()
    assert (copied[:, 1] == dealt[:, 1]).mean() < 0.15
    assert (live.column("cards") == dealt).all()
    assert batch.history[0] is None


@pytest.mark.parametrize("isolate", [False, True])
def test_a_bot_is_told_the_history_of_whole_ticks(isolate):
    def echo(turn):
        assert len(turn.history) == 2 * turn.memory.setdefault("tick", 0)
        turn.memory["tick"] += 1
        return turn.history[-1 - turn.player] if turn.history else 2

    arena.match(party("bids", "players=2"), echo, "random", games=6, isolate=isolate)
    for line in arena.export():
        seat = line["players"].index("echo")
        assert line["actions"][seat::2] == [2, *line["actions"][1 - seat :: 2][:-1]]


def test_a_bot_files_history_has_the_opening_and_starts_afresh(folder):
    (folder / "ann.py").write_text(
        "def choose(turn):\n"
        "    assert len(turn.history) == turn.observation.sum()\n"
        "    turn.history.clear()\n"
        "    return turn.legal[0]\n"
    )
    result = arena.match("connect4", "ann.py", "random", games=6)
    assert [each.forfeits for each in result.standings] == [0, 0]
