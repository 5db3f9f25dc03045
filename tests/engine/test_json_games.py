"""Games whose observations and actions are JSON."""

import shlex
import sys

import numpy as np
import pytest

import arena
from json_games import json_game

AUCTION, DUEL = json_game("auction"), json_game("auction", "players=2")
PROGRAM = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        assert (message["actions"], message["move_time"]) == ({"json": True}, 7)
        print('{"ready": true}', flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"action": {"bid": message["observation"]["size"] % 5}}), flush=True)
"""


def steady(turn):
    turn.observation["bids"].clear()  # Its own copy.
    return {"bid": np.int64(4), "note": "Zoë\n"}


def shy(turn):
    return None


def greedy(turn):
    return {"bid": 10 if turn.observation["size"] % 2 else 9}


def test_functions_files_and_programs_play_and_their_actions_are_stored(folder):
    (folder / "ann.py").write_text(
        "def choose(turn):\n"
        "    assert len(turn.history) == 4 * len(turn.observation['bids'])\n"
        "    after = turn.state.play(None)\n"
        "    return {'bid': len(turn.observation['bids']) + (after.player == turn.player)}\n"
    )
    (folder / "bob.txt").write_text(PROGRAM)
    agents = [steady, shy, "ann.py", f"bob=exe:{shlex.quote(sys.executable)} bob.txt"]
    result = arena.match(json_game("auction", "players=4"), agents, games=8, jobs=1)
    assert [each.forfeits for each in result.standings] == [0] * 4
    for line in arena.export():
        last = dict(zip(line["players"], line["actions"][4:], strict=True))
        assert last == {
            "steady": {"bid": 4, "note": "Zoë\n"},
            "shy": None,
            "ann": {"bid": 1},
            "bob": {"bid": line["stats"]["size"] % 5},
        }
        assert line["stats"]["size"] == line["seed"] // 4 % 30
    assert {each.agent: each.stats["spent"] for each in result.standings}["steady"] == 8
    assert arena.verify()


@pytest.mark.parametrize("game", [AUCTION, DUEL])
@pytest.mark.parametrize("value", [{"bid": float("nan")}, {1, 2}, "x" * 300_000])
def test_what_is_not_json_is_illegal(game, value):
    arena.match(game, {"odd": lambda turn: value}.values(), steady, games=6, jobs=1)
    assert all("an action is a JSON value" in line["detail"] for line in arena.export())
    assert arena.verify()


@pytest.mark.parametrize("game", [AUCTION, DUEL])
def test_a_seat_that_the_rules_disqualify_forfeits(game):
    arena.match(game, greedy, steady, games=24, jobs=1)
    for line in arena.export():
        seats = [seat for seat, label in enumerate(line["players"]) if label == "greedy"]
        fouled = line["stats"]["size"] % 2 == 1
        assert line["culprits"] == (seats if fouled else [])
        assert (line["scores"][seats[0]] == min(line["scores"])) == fouled
    assert arena.verify()


def test_two_who_both_foul_draw_and_neither_gets_a_walkover():
    both = {label: lambda turn: {"bid": 10} for label in "ab"}
    result = arena.league(DUEL, both | {"shy": shy}, games=4, rank="score", jobs=1)
    assert [(each.draws, each.forfeits, each.mean_score) for each in result.standings] == [
        *((0, 0, 1), (4, 8, -1), (4, 8, -1))
    ]
    assert arena.verify()


def test_a_stored_game_is_shown_as_text_and_in_its_own_page(folder, capsys):
    arena.match(DUEL, steady, shy, games=2, jobs=1)
    arena.replay(text=True)
    assert '1. shy: null, steady: {"bid":4' in capsys.readouterr().out
    arena.replay(number=1, html="game.html")
    assert (folder / "game.html").read_text() == "<p>['steady', 'shy'] [[4, 0], [4, 0]]</p>"
    assert "steady won" in arena.report(replays=1).read_text()
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(arena.InputError, match="not a web page"):
        arena.replay(html="notes.txt")


@pytest.mark.parametrize(
    "call",
    [
        lambda: arena.match(DUEL, "mcts"),
        lambda: arena.match(DUEL, shy, frames="frames"),
        lambda: arena.train(DUEL, "es-agent"),
        lambda: arena.play(DUEL, shy),
        lambda: arena.check(DUEL),
        lambda: arena.gym_env(DUEL, opponent=shy),
    ],
)
def test_what_needs_arrays_is_refused(call):
    with pytest.raises(arena.InputError, match="observations that are arrays"):
        call()
