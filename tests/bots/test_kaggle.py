"""ConnectX submissions run unchanged."""

import json
from pathlib import Path

import pytest

import arena
from arena_plugins.kaggle import library
from arena_plugins.kaggle.recognition import is_submission


def test_a_submission_sees_what_it_would_on_kaggle(write, finishes, uncompiled):
    source = """
        import json
        from kaggle_environments.envs.connectx.connectx import is_win, play
        from kaggle_environments.utils import Struct
        calls = []
        def whatever(o, c):
            assert o.board == o["board"] and c.rows == c["rows"] and isinstance(o, Struct)
            calls.append(1)
            print(json.dumps([len(calls), o, c]))
            c.rows = None
            return 0 if o.board[0] == 0 else o.board.index(0)
    """
    rival = write("rival.py", "def choose(turn): return 4")
    flags = {"opening_plies": 0, "move_time": "2s", "time_bank": "60s"}
    finishes(write("ann.py", source), rival, "connect4:rows=4,cols=5,connect=3", **flags)
    seen = [json.loads(line) for line in arena.show(agent="ann").log.splitlines()]
    assert [calls for calls, _, _ in seen] == [1, 2, 3, 1, 2]  # Run afresh for each game.
    assert seen[-1][1] == {
        "board": [0] * 14 + [1, 2, 0, 0, 0, 1],
        "mark": 2,
        "step": 3,
        "remainingOverageTime": 60,
    }
    assert seen[-1][2] == {
        "rows": 4,
        "columns": 5,
        "inarow": 3,
        "actTimeout": 2,
        "timeout": 2,
        "episodeSteps": 1000,
        "runTimeout": 1200,
        "agentTimeout": 60,
        "__raw_path__": str(Path("ann.py").absolute()),
    }


def test_the_last_callable_plays_unless_one_is_named(write, finishes, forfeits, capsys):
    source = """
        def my_agent(observation):
            return observation.board.index(0) % 7
        def helper(a, b):
            return "helper"
    """
    assert "'helper'" in forfeits(write("ann.py", source), "illegal")
    assert "which is 'helper' and not 'my_agent'" in capsys.readouterr().err
    finishes("ann.py:my_agent")
    assert "last callable" not in capsys.readouterr().err
    assert "no function 'absent'" in forfeits("ann.py:absent", "error")


@pytest.mark.parametrize(
    ("source", "function", "expected"),
    [
        ("def act(obs, conf): return 3", None, True),
        ("agent = lambda a, b: 3", None, True),
        ("from model import agent", None, True),
        ("def f(x): return x['board'].index(0)", None, True),
        ("class A:\n def __call__(self, o, c): return c.columns - 1\na = A()", None, True),
        ("def choose(moves): return 3\ndef agent(obs, config): return choose([])", None, True),
        ("def f(a, b): return 3", "f", True),
        ("def f(t): return 3", "f", False),
        ("def choose(turn): return agent(0, 0)\ndef agent(obs, config): return 3", None, False),
        ("def choose(obs): return obs.legal[0]", None, False),
        ("def agent(turn): return 3", None, False),
        ("def add(a, b): return a + b", None, False),
        ("class A(arena.Agent):\n def score(self, observation): pass", None, False),
    ],
)
def test_recognition(source, function, expected):
    assert is_submission(source, function) == expected


def test_the_stand_ins_agree_with_the_rules():
    config = library.Struct(rows=6, columns=7, inarow=4)
    arena.match("connect4", "random", games=200, jobs=1)
    for game in arena.export():
        board, wins = [0] * 42, []
        for step, column in enumerate(game["actions"]):
            foreseen = library.is_win(board, column, step % 2 + 1, config, has_played=False)
            library.play(board, column, step % 2 + 1, config)
            assert library.is_win(board, column, step % 2 + 1, config) == foreseen
            wins.append(foreseen)
        assert wins == [False] * (len(wins) - 1) + [any(game["scores"])]


def test_whatever_a_submission_imports_from_kaggle_is_there(write, finishes, uncompiled):
    source = """
        from kaggle_environments import errors, evaluate, make, utils
        from kaggle_environments.envs.connectx.connectx import negamax_agent, random_agent
        from kaggle_environments.utils import structify
        def agent(obs, config):
            try:
                seen = structify({"board": list(obs.board), "mark": obs.mark})
            except errors.InvalidArgument:
                return None
            return (negamax_agent if obs.step % 4 < 2 else random_agent)(seen, config)
    """
    finishes(write("ann.py", source), game="connect4:rows=4,cols=4,connect=3")


def test_what_arena_cannot_supply_fails_when_it_is_called(write, forfeits):
    source = "from kaggle_environments import make\ndef agent(obs, config): make('connectx')"
    detail = forfeits(write("ann.py", source), "error")
    assert "arena cannot supply kaggle_environments.make" in detail


def test_a_submission_finds_its_data_where_kaggle_unpacks_it(write, finishes):
    source = """
        PLACE = int(open("/kaggle_simulations/agent/weights").read())
        def agent(obs, config):
            return [c for c in range(7) if not obs.board[c]][PLACE]
    """
    write("ann/main.py", source), write("ann/weights", "-1")
    assert finishes("ann", opening_plies=0)[0]["actions"][0] == 6


def test_a_submission_that_expects_an_empty_board_is_told_the_remedy(write, finishes, forfeits):
    source = """
        def agent(obs, config):
            global columns
            if obs.step <= 1:
                columns = range(config.columns)
            return next(c for c in columns if not obs.board[c])
    """
    assert "add --opening-plies 0" in forfeits(write("ann.py", source), "error")
    finishes("ann.py", opening_plies=0)
