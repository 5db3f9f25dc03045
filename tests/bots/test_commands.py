"""`arena check` and `arena show --agent`."""

import json

import pytest

import arena
from arena.bots.usage import Activity


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("arena.checks.agent._MOST_ROUNDS", 3)


def statuses(checkup):
    return {step.name: step.status for step in checkup.steps}


@pytest.mark.parametrize(
    ("body", "step", "detail"),
    [
        ("return (", "loads", "SyntaxError"),
        ("return 1 // 0", "runs", "line 2, in choose"),
        ("return 'left'", "legal", "returned 'left'"),
        ("__import__('time').sleep(600)", "time", "did not move within 0.2 s"),
        ("bytearray(2**40)", "memory", "MemoryError"),
    ],
)
def test_check_fails_the_step_at_fault(write, body, step, detail):
    checkup = arena.check("connect4", write("a.py", f"def choose(turn):\n {body}"), move_time=0.2)
    (failed,) = [each for each in checkup.steps if each.status == "failed"]
    assert (failed.name, checkup.passed) == (step, False)
    assert detail in failed.detail


def test_check_warns_of_a_bot_that_will_not_repeat(write):
    source = "import os\ndef choose(turn): return turn.legal[os.urandom(1)[0] % len(turn.legal)]"
    checkup = arena.check("connect4", write("ann.py", source))
    assert checkup.passed
    assert statuses(checkup)["repeats"] == "warning"


def test_check_takes_any_agent():
    assert set(statuses(arena.check("connect4", "random-static")).values()) == {"ok"}


SLOW = "import time\ndef choose(turn):\n time.sleep(0.05)\n return {}"


def test_check_plays_a_slow_bot_on_until_its_fault_shows(write, monkeypatch, uncompiled):
    monkeypatch.setattr("arena.checks.agent._PLAYING_SECONDS", 0.01)
    checkup = arena.check("connect4:rows=4", write("ann.py", SLOW.format(3)))
    assert statuses(checkup)["legal"] == "failed"


def test_check_warns_if_no_game_ends_in_the_time_that_it_waits(write, monkeypatch):
    monkeypatch.setattr("arena.checks.agent._MOST_SECONDS", 0.3)
    checkup = arena.check("2048", write("ann.py", SLOW.format("turn.legal[0]")))
    assert statuses(checkup)["runs"] == "warning"
    assert "no game ended in 0.3 s; --games N" in str(checkup)


def test_check_plays_the_games_asked_for(write):
    assert "games ended: 14" in str(arena.check("connect4", write("ann.py"), games=14))


def test_check_fails_a_move_that_only_a_stopped_clock_let_through(write, monkeypatch):
    """On a busy machine the clock stops while the bot waits for a core."""
    monkeypatch.setattr("arena.bots.usage.Usage.activity", lambda self: Activity(True, 0.0))
    source = "import time\ndef choose(turn):\n time.sleep(0.3 * turn.player)\n return turn.legal[0]"
    checkup = arena.check("tictactoe", write("ann.py", source), move_time=0.25, games=2)
    assert statuses(checkup)["time"] == "failed"
    assert "its slowest move took" in str(checkup)


def test_a_failed_check_exits_1(write, cli):
    done = cli("check", "connect4", write("ann.py", "def choose(t): pass"), "--json", code=1)
    assert json.loads(done.stdout)["passed"] is False


def test_show_agent_points_at_the_games_that_it_forfeited(write, cli):
    source = """
        def choose(turn):
            print("\\x1b[2J[bold]")
            if turn.player == 1:
                raise ValueError("second")
            return turn.legal[0]
    """
    agents = {"a": "random", "b": "random", "mia": write("mia.py", source), "z": "random"}
    arena.league("connect4", agents, games=4, jobs=1, name="class")
    agent_result = arena.show("class", agent="mia").to_dict()
    (failure,) = json.loads(json.dumps(agent_result))["failures"]
    assert failure["games"] == [game["number"] for game in arena.export() if game["detail"]]
    assert (failure["reason"], failure["count"]) == ("error", 6)
    assert (
        sum(each["wins"] for each in agent_result["opponents"]) == agent_result["standing"]["wins"]
    )
    assert arena.show(agent="a").failures == []

    text = cli("show", "class", "--agent", "mia").stdout
    assert "mia.py, line 4, in choose" in text
    assert "\\x1b[2J[bold]" in text
    with pytest.raises(arena.InputError, match="did you mean 'mia'"):
        arena.show(agent="mya")
