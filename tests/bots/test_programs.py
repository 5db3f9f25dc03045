"""`exe:COMMAND` and its protocol."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import arena
from arena.loading.context import set_up

EXAMPLES = Path(__file__).parents[2] / "examples"
PYTHON = f"ann=exe:{shlex.quote(sys.executable)} -Su"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_example_plays_and_repeats(finishes):
    shutil.copy(EXAMPLES / "programs/stacker.js", "stacker.js")
    assert finishes("exe:node stacker.js") == finishes("exe:node stacker.js")


def test_messages_and_stray_output(write, finishes):
    source = """
        import json, sys
        for line in sys.stdin:
            print(line, end="", file=sys.stderr)
            message = json.loads(line)
            if message["type"] == "hello":
                print('{"ready": true}')
            elif message["type"] == "turn":
                print("hmm... ", end="")
                print(json.dumps({"note": "", "action": message["legal"][0]}))
    """
    finishes(f"{PYTHON} {write('ann.txt', source)}", game="tictactoe")
    log = arena.show(agent="ann").log
    assert "hmm... " in log
    hello, new_game, turn = [json.loads(line) for line in log.splitlines() if line[:1] == "{"][:3]
    assert hello == {
        "type": "hello",
        "protocol": 1,
        "game": "tictactoe",
        "options": {},
        "players": 2,
        "observation_shape": [2, 3, 3],
        "actions": {"count": 9},
        "move_time": 1,
        "time_bank": 0,
    }
    assert new_game == {"type": "new_game"}
    assert 0 <= turn.pop("seed") < 2**31
    assert turn == {
        "type": "turn",
        "player": 0,
        "legal": list(range(9)),
        "history": [],
        "time_left": 1,
        "observation": [[[0] * 3] * 3] * 2,
    }


@pytest.mark.parametrize(
    ("on_its_turn", "ending", "detail"),
    [
        ("print(3)", "timeout", 'it must print {"action": ...}'),
        ("""print('{"action": "3"}')""", "illegal", "returned '3'"),
        ("""print('{"ready": true}')""", "error", 'where "action" was due'),
        ("sys.exit(4)", "crash", "exited with code 4"),
    ],
)
def test_a_program_that_breaks_the_protocol(write, forfeits, on_its_turn, ending, detail):
    source = f"""
        import sys
        print('{{"ready": true}}')
        for line in sys.stdin:
            if '"turn"' in line:
                {on_its_turn}
    """
    assert detail in forfeits(f"{PYTHON} {write('ann.txt', source)}", ending, move_time=0.3)


def test_a_program_that_never_reads_cannot_block_the_referee(write, play):
    write("ann.txt", """import time; print('{"ready": true}'); time.sleep(600)""")
    (game,) = play(f"{PYTHON} ann.txt", None, "minecraft", games=1, move_time=0.2)
    assert game["ending"] == "timeout"


@pytest.mark.skipif(sys.platform == "win32", reason="needs file permissions")
def test_a_program_that_cannot_be_run_forfeits(write, forfeits):
    assert "cannot run ./ann.txt" in forfeits(f"exe:./{write('ann.txt')}", "error")


def test_a_program_is_the_files_that_it_names(write):
    write("bots/ann.js", 'require("./rules")')
    write("bots/rules.js", "")
    write("bots/bob.js", "")
    (entrant,) = set_up("connect4", {}).roster.entrants([f"{PYTHON} bots/ann.js"])
    assert entrant.recipe.files.names == ("bots/ann.js", "bots/rules.js")
