import ast
import contextlib
import json
import re
import sys

import pytest

import arena
import arena_games
from arena.testing import check_agent, check_game, state_after
from broken_games import broken
from broken_secrets import broken_secret
from party_games import party
from toy_games import toy

BRIDGED = {
    "gym": "gym:CartPole-v1",
    "openspiel": "openspiel:kuhn_poker",
    "pettingzoo": "pettingzoo:classic/tictactoe_v3",
    "ple": "ple:Catcher",
    "atari": "atari:Pong,max_steps=20",
}


class SameProcess:
    """Spares the wait for a new process, where the flaw is not one that needs it."""

    def call(self, function, *args):
        return function(*args)

    def close(self):
        pass


@pytest.fixture
def same_process(monkeypatch):
    monkeypatch.setattr("arena.api.checking.FreshProcess", SameProcess)


def failures(checkup):
    return {step.name: step.detail for step in checkup.steps if step.status == "failed"}


CHECKABLE = [spec for spec in arena_games.arena_games() if spec.name not in ("kaggle", "referee")]


@pytest.mark.parametrize("spec", CHECKABLE, ids=lambda spec: spec.name)
def test_every_built_in_passes(spec):
    if missing := spec.missing():
        pytest.skip(missing[0])
    check_game(BRIDGED.get(spec.name, spec.name))


@pytest.mark.parametrize("game", [broken("none"), toy("aim", "compiled=true"), toy("dice_duel")])
def test_a_sound_game_passes(same_process, game):
    check_game(game)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("flaw", "step", "detail"),
    [
        ("bad-space", "loads", "must be a Gymnasium Box"),
        ("raises", "runs", r"(?s)broken_games.py, line \d+.*ZeroDivisionError"),
        ("wrong-shape", "runs", r"shape \(2,\) into shape \(1,\)"),
        ("third-seat", "state", r"player is 2, but the seats are \[0, 1\]"),
        ("nan-score", "state", "not finite"),
        ("scalar-score", "state", "not one number for each player"),
        ("stuck", "legal", "no action is legal"),
        ("out-of-bounds", "bounds", r"observation\[0\] is [67], outside its Box's 0 to 5"),
        ("endless", "ends", "not over after 200 moves"),
        ("own-random", "repeats", "same seed and moves gave another game"),
        ("secret-chance", "repeats", "set chance=True"),
        ("global", "separate", "affect each other"),
        ("looking-moves", "looking", "must leave the state as it is"),
        ("bad-evaluate", "looking", "evaluate returned None"),
        ("kept-buffer", "buffers", "kept `out`"),
        ("fraction", "dtype", r"given 0\.\d+, which its dtype int64 stores as 0"),
        ("shallow-copy", "copies", "changed the original"),
        ("uncopyable", "copies", "copyable=False"),
        ("own-generator", "copies", "tells search the future"),
        ("long-opening", "openings", "lower opening_plies"),
        ("false-symmetry", "symmetry", r"symmetries\[0\] is not a symmetry"),
        ("false-proof", "prove", "prove gives the value 0, but the rules give -?1"),
        ("bad-stats", "shows", "not a dict of numbers"),
        ("bad-draw", "shows", "no such colour"),
        ("overflow", "compiled", r"state\['wide'\] is 73, then 9801"),
        ("will-not-compile", "compiled", r"Cannot compile mistyped \(broken_games.py, line \d+\)"),
    ],
)
def test_a_broken_game_fails_the_step_at_fault(same_process, flaw, step, detail):
    found = failures(arena.check(broken(flaw), games=20))
    assert list(found) == [step]
    assert re.search(detail, found[step])


@pytest.mark.parametrize(
    "game",
    [
        *map(broken_secret, ["cards", "bids", "animated", "race"]),
        party("dice", "players=8"),
        party("bids", "team=true"),
        party("bids", "eliminates=true"),
        "openspiel:matrix_rps",
    ],
)
def test_many_seats_and_sound_secrets_raise_no_alarm(same_process, game):
    steps = arena.check(game, games=10).steps
    alarms = [step.detail for step in steps if step.status in ("failed", "warning")]
    assert [alarm for alarm in alarms if "observation never changes" not in alarm] == []


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("flaw", "step", "detail"),
    [
        ("nine-seats", "loads", "at most 8"),
        ("selfish-team", "state", "a team's seats share one"),
        ("no-such-stat", "shows", "stats lists 'tick'"),
        ("array-stat", "shows", "stats lists 'score'"),
        ("observes-choice", "choices", r"observation\[0\] is"),
        ("legal-by-choice", "choices", r"legal\[\d\] is"),
        ("tells-choice", "choices", "text has"),
        ("draws-choice", "choices", "draw paints another picture"),
        ("deals-own-hand", "resample", r"observation\[\d\] is"),
        ("legal-by-secret", "resample", r"legal\[\d\] is"),
        ("deals-scores", "resample", r"score\[0\] is"),
        ("deals-turn", "resample", "player is"),
        ("deals-nothing", "resample", "changed nothing"),
        ("keeps-deck", "resample", r"leaves a secret in state\['deck'\]"),
        ("keeps-one-hand", "resample", r"leaves a secret in state\['hands'\]"),
        ("deals-by-own-random", "resample", "two results"),
        ("deals-nonsense", "resample", "(?s)played on from a resampled copy.*IndexError"),
        ("tells-card", "resample", "text has"),
        ("draws-card", "resample", "draw paints another picture"),
        ("keeps-turn", "forfeits", "must pass the turn on"),
        ("passes-to-nobody", "forfeits", "have forfeited here"),
        ("eliminate-overflows", "compiled", r"(?s)eliminate differs.*state\['wide'\]"),
    ],
)
def test_a_fault_with_seats_or_secrets_fails_its_step(same_process, flaw, step, detail):
    found = failures(arena.check(broken_secret(flaw), games=10))
    assert list(found) == [step]
    assert re.search(detail, found[step])


@pytest.mark.parametrize(
    ("flaw", "detail"), [("keeps-move", "state['note']"), ("no-resample", "tells the deals apart")]
)
def test_a_secret_that_a_copy_tells_is_warned_of(same_process, flaw, detail):
    steps = {step.name: step for step in arena.check(broken_secret(flaw), games=10).steps}
    assert (steps["secrets"].status, detail in steps["secrets"].detail) == ("warning", True)


@pytest.mark.parametrize(("options", "moves"), [("players=4", 4 * 3), ("team=true", 4 * 9)])
def test_an_agent_is_tried_in_one_seat_or_in_all_of_a_team(options, moves):
    report = arena.check(party("bids", options), lambda turn: turn.player % 3, games=4)
    steps = {step.name: step for step in report.steps}
    assert {step.status for step in report.steps} == {"ok"}
    assert steps["runs"].detail == f"moves made: {moves}; games ended: 4"


def test_an_agent_that_fails_only_in_a_teams_last_seat_is_caught():
    report = arena.check(party("bids", "team=true"), lambda turn: 2 * turn.player, games=1)
    assert list(failures(report)) == ["legal"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer")
def test_a_rule_that_loops_for_ever_is_interrupted_and_named(same_process, monkeypatch):
    check_game(broken("none"))  # Loading Numba must not count.
    monkeypatch.setattr("arena.checks.playthrough.PATIENCE_SECONDS", 0.5)
    assert "in loop_for_ever" in failures(arena.check(broken("hangs")))["runs"]


def test_a_game_that_differs_between_processes_fails():
    found = failures(arena.check(broken("string-hash")))
    assert list(found) == ["repeats"]
    assert "another process" in found["repeats"]


def test_the_seed_and_moves_of_a_failure_reproduce_it(cli):
    done = cli("check", broken("stuck"), "--seed", 7, "--games", 20, "--json", code=1)
    (failed,) = [step for step in json.loads(done.stdout)["steps"] if step["status"] == "failed"]
    seed, moves = re.search(r"seed=(\d+), moves=(.*)", failed["detail"]).groups()
    assert int(seed) >= 7
    assert state_after(broken("stuck"), ast.literal_eval(moves), int(seed))["total"] == 5


def test_the_testing_module_raises_with_the_report(same_process):
    with pytest.raises(AssertionError, match=r"FAILED +legal"):
        check_game(broken("stuck"), games=20)
    with pytest.raises(AssertionError, match="returned 'left'"):
        check_agent(toy("nim"), lambda turn: "left")
    with pytest.raises(arena.ArenaError, match="the move 2 cannot be played"):
        state_after(toy("nim", "stones=2"), [2])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("state['totl'] = 1", "line 4): the record has no field 'totl'"),
        ("state['total'] = PRICES[1]", "line 4): the global PRICES is a dict; make it a tuple"),
        ("state['total'] = len([])", "line 4): a list cannot be used like this; fill a NumPy"),
        ("import math", "line 4): Use of unsupported opcode"),
        ("if state['total']: start(state)", "line 3): recursion is not supported"),
    ],
)
def test_a_refusal_to_compile_names_the_function_line_and_reason(folder, capsys, body, message):
    (folder / "game.py").write_text(
        "import dataclasses, broken_games\nPRICES = {1: 2}\n"
        f"def start(state):\n    {body}\n"
        "def game():\n"
        "    return dataclasses.replace(broken_games.SOUND, start=start, record={'total': int})"
    )
    with contextlib.suppress(arena.GameFault):  # A missing field fails as plain Python too.
        arena.gym_env("game.py", "random")
    assert f"Cannot compile start (game.py, {message}" in capsys.readouterr().err


def test_bad_input_to_check_is_named():
    with pytest.raises(arena.InputError, match="did you mean 'connect4'"):
        arena.check("conect4")
    with pytest.raises(arena.InputError, match="at most 10,000"):
        arena.check("connect4", games=10**6)


@pytest.mark.parametrize(("copyable", "status"), [(True, "warning"), (False, "skipped")])
def test_a_move_that_only_a_copy_of_the_state_would_show_is_warned_of(
    same_process, copyable, status
):
    steps = {step.name: step for step in arena.check(toy("pennies", f"{copyable=}")).steps}
    assert steps["secrets"].status == status
    for remedy in ("simultaneous=True", "resample", "copyable=False"):
        assert (remedy in steps["secrets"].detail) == copyable
