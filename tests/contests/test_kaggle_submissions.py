"""Submissions run as on Kaggle, cost only their own games, and work with the other commands."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import psutil
import pytest

import arena
from arena.bots import sandbox
from arena_games.kaggle_bridge import client
from contests.kaggle import PYTHON, env_run, game, needs_kaggle, write

pytestmark = [needs_kaggle, pytest.mark.usefixtures("server")]
GEESE = game("hungry_geese", episodeSteps=6)
RPS = game("rps", episodeSteps=5, tieRewardThreshold=1)
EAST = "def agent(obs):\n    return 'EAST'\n"
FAULTS = {
    "loops": ("while True: pass", "timeout", "did not move within"),
    "exits": ("sys.exit(2)", "error", "SystemExit: 2"),
    "asks": ("input()", "error", "EOFError"),
    "crashes": ("os._exit(9)", "crash", "exited with code 9"),
    "invalid": ("return 'UP'", "illegal", "marked it INVALID: 'UP' is not one of"),
    "strange": ("return {1}", "illegal", "returned {1}; set is not a JSON value"),
}


@pytest.fixture(scope="module")
def server():
    return client.server_for(arena.Command.model_validate(PYTHON))


@pytest.fixture(autouse=True)
def cache(folder, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(folder / "cache"))
    monkeypatch.setenv("ARENA_COMPILE", "0")


def at_step_one(statement):
    return f"import os, sys\ndef agent(obs):\n  if obs.step:\n    {statement}\n  return 'EAST'\n"


def actions_of(label, lines):
    """In a game where two seats act at every step."""
    return [line["actions"][line["players"].index(label) :: 2] for line in lines]


def test_files_folders_and_archives_enter_with_their_helpers_and_data():
    main = """
        import os, sys
        sys.path.append("/kaggle_simulations/agent/lib")
        import numpy as np
        import link, server
        from counting import calls

        def helper(): ...

        def play(obs, config):
            calls.counted += 1
            assert obs.step == obs["step"] == calls.counted - 1
            assert os.path.samefile(config["__raw_path__"], "main.py")
            assert (config.actTimeout, obs.remainingOverageTime) == (5, 7)
            print('{"action": "WEST"}'), os.write(1, b"and more\\n")
            return np.array([link.WAY + server.NOTHING])[0]
    """
    write(
        {
            "bots/tree/main.py": main,
            "bots/tree/link.py": "WAY = open('/kaggle_simulations/agent/way.txt').read()",
            "bots/tree/way.txt": "EAST",
            "bots/tree/lib/server.py": "NOTHING = ''",
            "bots/tree/counting/calls.py": "counted = 0",
            "bots/Zoë (2).py": f"\ufeff{EAST}def last(): return 'NORTH'",
        }
    )
    with tarfile.open("bots/packed.tar.gz", "w:gz") as tar:
        tar.add("bots/tree", ".")
    shutil.copy("bots/Zoë (2).py", "named.py")
    entrants = ["bots", "named.py:agent"]
    result = arena.league(GEESE, entrants, games=4, jobs=1, move_time=5, time_bank=7)
    assert [each.forfeits for each in result.standings] == [0] * 4
    for line in arena.export():
        first = dict(zip(line["players"], line["actions"], strict=False))
        assert first == {"tree": "EAST", "packed": "EAST", "named": "EAST", "Zoë (2)": "NORTH"}
    assert '{"action": "WEST"}\nand more' in str(arena.show(agent="tree")).replace("\n  ", "\n")
    assert "the last callable plays: 'last', not 'agent'" in str(arena.show(agent="Zoë (2)"))
    assert not list(Path("bots").rglob("__pycache__"))


@pytest.mark.parametrize(
    "culprits", [["loops", "crashes"], ["exits", "asks", "invalid", "strange"]]
)
def test_culprits_forfeit_and_the_others_play_on(culprits):
    bots = write({f"{name}.py": at_step_one(FAULTS[name][0]) for name in culprits})
    bots += write({"a.py": EAST, "b.py": EAST})
    roomy = game("hungry_geese", episodeSteps=6, players=len(bots), rows=90, columns=90)
    arena.match(roomy, bots, games=len(bots), jobs=1, move_time=0.3, time_bank=0)
    for line in arena.export():
        found = {line["players"][each["seat"]]: each for each in line["forfeits"]}
        assert found.keys() == set(culprits)
        for name, forfeit in found.items():
            _, reason, detail = FAULTS[name]
            assert forfeit["reason"] == reason
            assert detail in forfeit["detail"]
            frames = re.findall(r'File ".*?(\w+\.py)", line (\d+)', forfeit["detail"])
            assert frames == [(f"{name}.py", "4")] * (reason == "error")
        scores = dict(zip(line["players"], line["scores"], strict=True))
        assert line["stats"]["steps"] == 5
        assert min(scores["a"], scores["b"]) > 600 > max(scores[name] for name in culprits)
    assert f"{len(bots)} of {len(bots)} replay as stored" in str(arena.verify())


def test_a_foul_between_two_has_the_environments_reason():
    arena.match(
        game("connectx"), [*write({"bad.py": "agent = lambda: 9"}), "random"], games=2, jobs=1
    )
    for line in arena.export():
        assert (line["ending"], line["scores"][line["players"].index("bad")]) == ("illegal", -1)
    assert "marked it INVALID: Invalid column: 9" in str(arena.show(agent="bad"))
    assert "2 of 2 replay as stored" in str(arena.verify())


@pytest.mark.parametrize(
    ("name", "action", "rival", "valid"),
    [
        ("rps", "np.int64(1)", "0", False),
        ("orbit_wars", "[(np.int64(0), np.float32(1), 1)]", "[]", True),
    ],
)
def test_types_outside_json_are_judged_as_by_env_run(name, action, rival, valid):
    bots = write({"typed.py": f"import numpy as np\nagent = lambda: {action}"})
    bots += write({"plain.py": f"agent = lambda: {rival}"})
    arena.match(game(name, players=2, episodeSteps=3), bots, games=2, jobs=1)
    lines = list(arena.export())
    for line, theirs in zip(lines, env_run(name, {"episodeSteps": 3}, lines), strict=True):
        seat = line["players"].index("typed")
        assert (theirs["scores"][seat] is not None) == valid
        assert line["culprits"] == ([] if valid else [seat])
        assert valid or "Kaggle marks that INVALID" in line["detail"]


def test_a_file_that_needs_its_own_path_plays_with_a_warning(capsys):
    careful = "try:\n  HERE = __file__\nexcept NameError:\n  HERE = ''\n"
    bots = write({"needs.py": f"HERE = __file__\n{EAST}", "careful.py": careful + EAST})
    result = arena.match(GEESE, bots, games=4, jobs=1)
    assert [each.forfeits for each in result.standings] == [0, 0]
    said = capsys.readouterr().err
    assert "needs: Kaggle does not define __file__" in said
    assert "careful" not in said


def test_a_file_that_cannot_load_is_named_before_the_first_game(capsys):
    bots = write({"typo.py": "def agent(:", "lacks.py": "import no_such", "empty.py": "x = 1"})
    result = arena.match(GEESE, [*bots, "greedy"], games=4, jobs=1)
    said = capsys.readouterr().err
    for label, cause in ("typo", "SyntaxError"), ("lacks", "no_such"), ("empty", "no function"):
        assert cause in said.partition(f"{label} cannot start")[2].partition("\n")[0]
    assert [each.forfeits for each in result.standings] == [0, 4, 4, 4]


def test_chance_and_memory_start_afresh_in_each_game():
    """So a run in two parts, over two jobs, has the games of a run in one."""
    dice = """
        import random, numpy as np
        FIRST = random.randrange(3)
        agent = lambda obs: (FIRST + np.random.randint(3)) % 3
    """
    bots = [*write({"dice.py": dice}), "counter_reactionary"]
    arena.match(RPS, bots, games=12, jobs=1, name="whole")
    arena.match(RPS, bots, games=4, jobs=1, name="parts")
    arena.match(RPS, bots, games=12, jobs=2, name="parts")
    whole, parts = ([line["actions"] for line in arena.export(run)] for run in ("whole", "parts"))
    assert whole == parts
    assert len({json.dumps(each) for each in actions_of("dice", arena.export("whole"))}) > 6


def test_an_edit_to_a_file_that_it_opens_anywhere_plays_its_games_again(capsys):
    shared = """
        import sys
        sys.path.insert(0, "..")
        from lib.signs import SIGN
        open("notes.txt", "a").write("loaded")
        agent = lambda: SIGN
    """
    late = "agent = lambda: int(open('../../lib/sign' + '.txt').read())"
    write({"bots/shared.py": shared, "bots/late/main.py": late, "lib/signs.py": "SIGN = 1"})
    write({"lib/sign.txt": "1", "tree/main.py": "from own import agent"})
    write({"tree/own.py": "agent = lambda: 1"})
    with tarfile.open("packed.tar.gz", "w:gz") as tar:
        tar.add("tree", ".")

    def wins():
        bots = ["bots/shared.py", "bots/late", "packed.tar.gz"]
        result = arena.league(RPS, bots, gauntlet=["rock"], games=2, jobs=1, name="ladder")
        return {each.agent: each.wins for each in result.standings}

    assert wins() == {"shared": 2, "late": 2, "packed": 2, "rock": 0}
    assert "changed" not in capsys.readouterr().err
    shutil.rmtree("cache/programs")
    write({"lib/signs.py": "SIGN = 2", "lib/sign.txt": "2"})
    assert wins() == {"shared": 0, "late": 0, "packed": 2, "rock": 4}
    assert "playing again: shared, late." in capsys.readouterr().err
    wins()
    assert "playing again" not in capsys.readouterr().err


def test_built_in_agents_forget_the_last_game():
    spy = """
        from kaggle_environments.envs.hungry_geese import hungry_geese as geese

        def agent(obs, config):
            assert obs.step or not geese.cached_greedy_agents
            return geese.greedy_agent(obs, config)
    """
    bots = [*write({"spy.py": spy}), "greedy"]
    result = arena.match(game("hungry_geese", episodeSteps=6, players=2), bots, games=6, jobs=1)
    assert [each.forfeits for each in result.standings] == [0, 0]
    lines = list(arena.export())
    assert [line["actions"] for line in lines[::2]] == [line["actions"] for line in lines[1::2]]


def test_compare_replay_and_report_work_and_leave_no_process(cli, folder):
    write({"v6.py": "agent = lambda: 0"})
    write({"v7.py": "import random\nagent = lambda: random.choice([1, 1, 1, 0])"})
    cli("compare", RPS, "v7.py", "v6.py", "--jobs", 2, "--margin", 100)
    left = [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)]
    assert left == [psutil.Process()]
    first, second = arena.replay(number=0, html="game.html")["players"]
    assert f'"TeamNames":["{first}","{second}"]' in Path("game.html").read_text("utf-8")
    assert "Paper vs Rock" in arena.report(out="report.html", replays=2).read_text("utf-8")


def test_where_rates_the_games_with_an_environments_own_figure():
    bots = write({"a.py": "agent = lambda: []", "b.py": "agent = lambda: []"})
    arena.match(game("orbit_wars", players=2, episodeSteps=2), bots, games=12, jobs=1)
    planets = [line["stats"]["planets"] for line in arena.export()]
    part = arena.show(where=[f"planets<{max(planets)}"])
    assert 0 < part.games == sum(count < max(planets) for count in planets)


@pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")
def test_in_the_sandbox_a_submission_reads_its_own_files_and_no_rivals(folder):
    main = """
        import numpy as np
        from kaggle_environments.envs.hungry_geese.hungry_geese import Action
        from ways import WAY

        agent = lambda: Action[np.array([WAY])[0]].name
    """
    ways = "WAY = open('/kaggle_simulations/agent/way.txt').read()"
    write({"tree/main.py": main, "tree/ways.py": ways, "tree/way.txt": "EAST"})
    write({"own/spy.py": f"agent = lambda: open({str(folder / 'tree/way.txt')!r}).read()"})
    with tarfile.open("packed.tar.gz", "w:gz") as tar:
        tar.add("tree", ".")
    arena.match(GEESE, ["tree", "packed.tar.gz", "own/spy.py", "greedy"], games=4, sandbox=True)
    lines = list(arena.export())
    assert len(lines) == 4
    for line in lines:
        (forfeit,) = line["forfeits"]
        assert line["players"][forfeit["seat"]] == "spy"
        assert "PermissionError" in forfeit["detail"]
        assert line["actions"].count("EAST") >= 2
