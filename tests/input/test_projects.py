import os
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from toy_games import toy

GAME = """\
import arena
from gymnasium.spaces import Box, Discrete
from prize import PRIZE

def game():
    def step(state, action):
        state["score"][0] += PRIZE
        state["done"] = state["steps"] == 1

    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(0, 1, (1,)),
        start=lambda state: None,
        step=step,
        observe=lambda state, out: None,
    )
"""

SCRIPT = """\
import arena

WORDS = {{"one", "two", "three", "four"}}

class Base(arena.Agent):
    def act(self, batch):
        return [{action} * len(WORDS) // 4] * len(batch)

class Mine(Base):
    pass

arena.match("{game}", Mine, games=2, name="mine", jobs=1)
"""


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    monkeypatch.setenv("ARENA_COMPILE", "0")


def write_game(folder, prize):
    folder.mkdir(exist_ok=True)
    (folder / "game.py").write_text(GAME)
    (folder / "prize.py").write_text(f"PRIZE = {prize}\n")
    return folder / "game.py"


def mean_score(game):
    return arena.match(game, "random", games=2).standings[0].mean_score


def test_a_local_game_plays_with_its_own_helper_as_last_edited(folder):
    assert mean_score(write_game(folder / "a", 1)) == 2
    assert mean_score(write_game(folder / "b", 2)) == 4
    assert mean_score(write_game(folder / "b", 3)) == 6


def test_a_game_file_that_exits_is_named(folder):
    (folder / "game.py").write_text("raise SystemExit(0)")
    with pytest.raises(arena.InputError, match=r"cannot load .*game\.py: SystemExit"):
        arena.match("game.py", "random")


def test_a_leagues_files_are_beside_arena_toml_and_its_gauntlet_needs_no_roster(
    folder, monkeypatch
):
    write_game(folder / "rules", 5)
    (folder / "ann.py").write_text("def choose(turn): return 0")
    (folder / "arena.toml").write_text(
        '[leagues.club]\ngame = "rules/game.py"\ngauntlet = ["ann.py"]\ngames = 1'
    )
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    result = arena.league("club", jobs=1)
    assert {standing.mean_score for standing in result.standings} == {10}
    assert {pairing.b for pairing in result.pairings} == {"ann"}


def test_a_default_that_a_run_cannot_use_is_passed_over(folder):
    (folder / "arena.toml").write_text('[defaults]\nopening-plies = 2\nanchor = "mcts"')
    assert arena.match(toy("coin"), "random", games=2).games == 2
    arena.match(toy("nim"), "random", games=2)
    assert {line["opening"] for line in arena.export()} == {2}


@pytest.mark.parametrize(
    ("game", "agents", "flags", "message"),
    [
        ("clbu", None, {}, "unknown game 'clbu'; did you mean 'club'"),
        ("big", None, {}, r"\[games.big\] in arena.toml needs a `use`"),
        ("club", ["deep"], {}, r"\[agents.deep\] in arena.toml needs a `use`"),
        ("club", [], {}, "needs at least 2 agents"),
        ("club", None, {"memory": "1e999"}, "--memory should be at most"),
        ("zelda:level=~draft.txt", None, {}, "cannot read ~draft.txt"),
        ("club", ["x.safetensors"], {}, "cannot read x.safetensors: No such file or directory$"),
        (4, None, {}, "by its name or its file"),
    ],
)
def test_a_mistake_in_a_league_is_named(folder, game, agents, flags, message):
    (folder / "arena.toml").write_text(
        '[games.big]\nrows = 8\n[agents.deep]\nuses = "mcts"\n[leagues.club]\ngame = "tictactoe"'
    )
    with pytest.raises(arena.InputError, match=message):
        arena.league(game, agents, **flags)


def test_a_mistyped_flag_gets_one_line(cli):
    (line,) = cli("match", "connect4", "random", "--gmaes", 2, code=2).stderr.splitlines()
    assert "--gmaes" in line
    assert "--games" in line


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_export_to_a_full_disk_says_so(cli):
    arena.match(toy("coin"), "random", games=200)
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(cli.command("export"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "arena: cannot write the output: the disk is full\n",
    )


def test_a_folder_of_two_bots_makes_a_match(folder):
    (folder / "bots").mkdir()
    for name in ("ann", "bob"):
        (folder / "bots" / f"{name}.py").write_text("def choose(turn): return 0")
    (pairing,) = arena.match(toy("nim"), "bots", games=2).pairings
    assert (pairing.a, pairing.b) == ("ann", "bob")


def test_a_scripts_agent_class_resumes_until_it_is_edited(folder):
    def run(action):
        (folder / "script.py").write_text(SCRIPT.format(action=action, game=toy("coin")))
        command = [sys.executable, "script.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    run(0)
    assert "nothing to play" in run(0)
    assert "playing again: Mine" in run(1)


def test_watch_isolates_when_asked():
    here = os.getpid()

    def elsewhere(turn):
        return 0 if os.getpid() != here else None

    (line,) = arena.watch(toy("coin"), elsewhere, text=True, isolate=True)
    assert line["ending"] == "finished"


def test_a_lone_agents_forfeits_count_as_the_lowest_score_in_its_quantiles(folder):
    games = iter(range(5))

    def quitter(turn):
        if "plays" not in turn.memory:
            turn.memory["plays"] = next(games) == 0
            return 0
        return 0 if turn.memory["plays"] else None

    result = arena.match(write_game(folder, -1), quitter, games=5, jobs=1)
    assert result.standings[0].forfeits == 4
    assert set(result.score_quantiles.values()) == {result.standings[0].mean_score} == {-2}


@pytest.mark.parametrize(
    ("file", "remedy"),
    [
        ("ann.zip", "unpack it"),
        ("ann.ipynb", "export the notebook's code"),
        ("ann.pt", "write a bot file that loads them"),
    ],
)
def test_a_file_that_is_no_bot_yet_is_given_its_own_remedy(folder, file, remedy):
    (folder / file).write_text("x")
    with pytest.raises(arena.InputError, match=remedy):
        arena.match("connect4", file)


def test_a_model_is_loaded_by_its_name():
    arena.train("tictactoe", "q-table", steps=1, save="mine")
    assert arena.load_model("mine").info.agent == "q-table"
    with pytest.raises(arena.InputError, match="did you mean 'mine'"):
        arena.load_model("mien")


def test_a_name_that_no_file_can_have_is_refused_before_training():
    with pytest.raises(arena.InputError, match="too long for a file's name"):
        arena.train("tictactoe", "q-table", steps=1, save="棋" * 100)
    assert arena.match("tictactoe", "random", games=2, name="棋" * 100).games == 2
