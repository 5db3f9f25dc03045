import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import arena
from arena.loading.config import find_project
from arena.loading.games import find_game
from arena.loading.names import Name, parse_name, split_label
from toy_games import toy


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("mcts", Name("mcts")),
        ("mcts:800", Name("mcts", "800")),
        ("connect4:rows=5, cols = 6,", Name("connect4", None, {"rows": "5", "cols": "6"})),
        ("gym:ALE/Pong-v5,a='x,y',b-c=\"\"", Name("gym", "ALE/Pong-v5", {"a": "x,y", "b_c": ""})),
        (r"C:\bots\ann.py:my_agent", Name(r"C:\bots\ann.py", "my_agent")),
        ("exe:node bot.js --a=1,2", Name("exe", "node bot.js --a=1,2")),
    ],
)
def test_names(text, name):
    assert parse_name(text) == name


def test_labels():
    assert split_label("deep=mcts:simulations=9") == ("deep", "mcts:simulations=9")
    assert split_label("mcts:simulations=9") == (None, "mcts:simulations=9")
    assert split_label("bots/a=b.py") == (None, "bots/a=b.py")


@pytest.mark.parametrize(
    ("game", "agent", "flags", "message"),
    [
        ("conect4", "random", {}, "unknown game 'conect4'; did you mean 'connect4'"),
        ("connect4", "mtcs", {}, "unknown agent 'mtcs'; did you mean 'mcts'"),
        ("connect4:row=5", "random", {}, "option 'row' for connect4; did you mean 'rows'"),
        ("connect4", "rl-mlp:hiden=8", {}, "did you mean 'hidden'"),
        ("connect4", "ddqn:lr=0.01", {}, "did you mean 'learning_rate'"),
        ("checkers", "random", {}, "did you mean 'openspiel:checkers'"),
        ("cartpole-v1", "random", {}, "did you mean 'gym:CartPole-v1'"),
        ("connect4", "rl-mlp:hidden=8y8", {}, "hidden=8y8: should be .* 64x64"),
        ("connect4:rows=20", "random", {}, "rows=20: should be less than or equal to 19"),
        ("connect4:rows=x", "random", {}, "rows=x: should be a valid integer"),
        ("connect4:connect=8", "random", {}, "does not fit on a 6x7 board"),
        ("connect4:rows=5,rows=6", "random", {}, "'rows' twice"),
        ("connect4:rows='5", "random", {}, "quote"),
        ("tictactoe:3", "random", {}, "takes no options"),
        ("flappy:crash_reward=nan", "random", {}, "finite"),
        ("connect4", "mcts:simulations=10000000000", {}, "less than or equal to 5000000"),
        ("connect4", "random", {"games": 10**12}, "--games should be less than"),
        ("connect4", "random", {"games": 0}, "--games should be greater than"),
        ("connect4", "random", {"gmaes": 2}, "did you mean 'games'"),
        ("connect4", "random", {"move_time": "soon"}, "--move-time should be like 250ms"),
        ("connect4", "random", {"anchor": "randm"}, "did you mean 'random'"),
        ("connect4", "self", {}, "only for `arena train --opponent`"),
        ("tictactoe", "random", {"opening_plies": 9}, "lower --opening-plies"),
        ("flappy", "random", {"opening_plies": 2}, "needs a game between rivals"),
        ("flappy", "alphabeta", {}, "alphabeta cannot play flappy: it needs a two-player game"),
        (toy("dice_duel"), "alphabeta", {}, "it needs a game without chance"),
        (toy("coin", "copyable=false"), "mcts", {}, "hands out copies"),
        (toy("aim"), "rl-mlp", {}, "it needs discrete actions"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(game, agent, flags, message):
    with pytest.raises(arena.InputError, match=message):
        arena.match(game, agent, **flags)
    assert arena.listing("runs") == []


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("match", ["connect4", "ann"], "did you mean 'ann.py'"),
        ("league", ["connect4", "examples/bots"], "examples is not a folder"),
        ("train", ["connect4", "ann.py"], "defines no subclass of arena.Trainer"),
        ("match", ["ann.py", "random"], "if it is a bot, name a game before it"),
    ],
)
def test_a_beginners_slips_with_a_bot_are_explained(folder, command, arguments, message):
    (folder / "ann.py").write_text("def choose(turn):\n    return turn.legal[0]\n")
    with pytest.raises(arena.InputError, match=message):
        getattr(arena, command)(*arguments)


def test_bad_input_gets_one_line_and_exit_2_and_a_traceback_only_with_debug(cli):
    done = cli("match", "connect4", "[bold]mcts", code=2)
    assert (done.stdout, done.stderr) == (
        "",
        "arena: unknown agent '[bold]mcts'; did you mean 'mcts'?\n",
    )
    assert "Traceback" in cli("match", "connect4", "mtcs", "--debug", code=1).stderr


CONFIG = """\
[defaults]
seed = 3
move-time = "2s"

[games.small]
use = "connect4:cols=5"
rows = 4

[agents.shallow]
use = "mcts"
simulations = 5

[leagues.club]
game = "small"
roster = ["random", "shallow"]
games = 6
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_arena_toml_is_found_above_and_read_however_it_was_saved(
    folder, monkeypatch, encoding, uncompiled
):
    (folder / "arena.toml").write_bytes(CONFIG.replace("\n", "  \r\n\r\n").encode(encoding))
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    monkeypatch.delenv("ARENA_HOME")
    result = arena.league("club")
    assert (result.game, result.games, result.seed) == ("small", 6, 3)
    assert {standing.agent for standing in result.standings} == {"random", "shallow"}
    assert max(max(line["actions"]) for line in arena.export()) == 4
    assert (folder / ".arena").is_dir()
    overridden = arena.league("club", games=2, seed=9)
    assert (overridden.games, overridden.seed) == (2, 9)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("[defaults]", "[default]", "unknown key 'default' in .*; did you mean 'defaults'"),
        ("seed", "sede", r"unknown key 'sede' in \[defaults\] of .*; did you mean 'seed'"),
        ("roster", "rooster", r"'rooster' in \[leagues.club\] of .*; did you mean 'roster'"),
        ("simulations", "simulation", "did you mean 'simulations'"),
        ("games = 6", "games = 'six'", r"games in \[leagues.club\] .* integer"),
        ("games = 6", "games = ", "arena.toml: .*line 16"),
        pytest.param("= 6", "= " + "6" * 5000, "too many digits", id="digits"),
        pytest.param("= 6", "= 0x" + "6" * 5000, "too many digits", id="hexadecimal"),
        pytest.param("= 6", "= " + "[" * 600 + "]" * 600, "too deeply", id="brackets"),
    ],
)
def test_a_mistake_in_arena_toml_is_named(folder, right, wrong, message):
    (folder / "arena.toml").write_text(CONFIG.replace(right, wrong))
    with pytest.raises(arena.InputError, match=message):
        arena.league("club")


ALIASES = """\
[games.by-place]
use = "connect4:5"

[games.by-key]
use = "by-place"
rows = 7
"""


@pytest.mark.parametrize(
    ("game", "rows"),
    [("by-place", 5), ("by-place:rows=8", 8), ("by-key", 7), ("by-key:8", 8), ("by-place:8", 8)],
)
def test_the_last_value_for_a_first_option_wins_however_it_is_spelled(folder, game, rows):
    (folder / "arena.toml").write_text(ALIASES)
    assert find_game(game, find_project()).options["rows"] == rows


def test_remove_deletes_a_run_or_a_model_and_asks_which_if_both(cli):
    arena.match("tictactoe", "random", name="x")
    trained = arena.train("tictactoe", "rl-mlp", steps=1, save="x")
    assert "--kind" in cli("remove", "x", code=2).stderr
    cli("remove", "x", "--kind", "run")
    assert cli.json("list", "runs") == []
    assert [model["name"] for model in cli.json("list", "models")] == ["x"]
    header, _, row = cli("list", "models").stdout.splitlines()
    assert (header.split()[-1], row.split()[-1]) == ("Snapshots", str(trained.info.steps))
    assert arena.remove(trained) == "model"
    assert arena.listing("models") == []


@pytest.mark.parametrize("arguments", [["--help"], ["-h"], ["list"], ["list", "plugins"]])
def test_help_and_list_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "arena", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "torch", "pygame", "scipy"}


@pytest.fixture
def install(folder):
    """Makes a plugin discoverable as pip would, and returns the environment that sees it."""

    def install(name, source):
        site = folder / "site"
        (info := site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[arena]\n{name} = {name}\n")
        (site / f"{name}.py").write_text(textwrap.dedent(source))
        return os.environ | {"PYTHONPATH": str(site)}

    return install


def offering(spec):
    return (
        f"import arena\n@arena.hookimpl\ndef arena_agents():\n    return [arena.AgentSpec({spec})]"
    )


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        (offering("'x', 'x:y', api=99"), "needs plugin API 99"),
        (offering("'x', 'x:y', requires=['chess']"), "`requires` of 'x' should be a dict"),
        (offering("'x', 'x:y'").replace("arena_agents", "arena_agent"), "unknown hook"),
    ],
)
def test_a_broken_plugin_is_listed_and_harms_nothing(cli, install, source, error):
    env = install("a_broken", source)
    assert error in cli("list", "plugins", env=env).stdout
    assert "mcts" in cli("list", "agents", env=env).stdout


def test_two_plugins_with_one_name_are_both_named(cli, install):
    env = install("rival", offering("'mcts', 'rival:Mine'"))
    error = cli("match", "tictactoe", "mcts", code=2, env=env).stderr
    assert "'arena-agents' from game-ai-arena" in error
    assert "'rival' from rival 1.0" in error
    assert "also offered by" in cli("list", "plugins", env=env).stdout


def test_a_missing_requirement_says_what_to_install(cli, install):
    env = install("needy", offering("'needy', 'x:y', requires={'absent.a': 'pip install absent'}"))
    assert "\nneedy needs: pip install absent\n" in cli("list", "agents", env=env).stdout
    assert "pip install absent" in cli("match", "tictactoe", "needy", code=2, env=env).stderr


@pytest.mark.parametrize(
    "slip", [{"name": 2048}, {"version": 2}, {"needs": "discrete"}, {"starters": "models"}], ids=str
)
def test_a_spec_refuses_a_field_of_the_wrong_type(slip):
    with pytest.raises(TypeError, match=f"`{min(slip)}` of .* should be"):
        arena.AgentSpec(**{"name": "x", "target": "x:y"} | slip)


TYPED_AGENTS = """\
from __future__ import annotations
from pathlib import Path
from typing import TYPE_CHECKING
import arena
if TYPE_CHECKING:
    from arena import Game
    from nowhere import Depth

class Typed(arena.Agent):
    def __init__(self, game: Game, depth: int = 1): ...
    def act(self, batch): return batch.random_actions()

class Unresolved(Typed):
    def __init__(self, game, depth: Depth = 1): ...

class Untypable(Typed):
    def __init__(self, game, helper: Typed | None = None): ...

@arena.hookimpl
def arena_agents():
    return [
        *(arena.AgentSpec(n.lower(), f"typed:{n}") for n in ("Typed", "Unresolved", "Untypable")),
        arena.AgentSpec("damaged", "typed:Typed", trainer="typed:Typed", starters=Path()),
    ]
"""


def test_an_agent_with_unreadable_options_or_starter_is_left_out_of_a_league(cli, install, folder):
    (folder / "toy_games.safetensors").write_text("junk")
    env = install("typed", TYPED_AGENTS) | {"ARENA_COMPILE": "0"}
    done = cli("league", toy("nim", "stones=1"), "--games", 2, "--jobs", 1, "--json", env=env)
    assert '"agent": "typed"' in done.stdout
    assert "cannot read the options of unresolved: NameError: name 'Depth'" in done.stderr
    assert "Left out untypable: cannot read the options of untypable" in done.stderr
    assert "Left out damaged: toy_games.safetensors is damaged" in done.stderr


@pytest.mark.parametrize(
    ("wanted_by", "call"),
    [
        ("opponent", lambda bots: arena.gym_env("tictactoe", bots)),
        ("--opponent", lambda bots: arena.train("tictactoe", "rl-mlp", opponent=bots)),
        ("--gauntlet", lambda bots: arena.league("tictactoe", ["bot=random"], gauntlet=bots)),
    ],
)
def test_a_folder_of_bots_is_refused_where_one_agent_is_wanted(folder, wanted_by, call):
    (folder / "bots").mkdir()
    for name in ("ann", "bob"):
        (folder / "bots" / f"{name}.py").write_text("def choose(turn): ...")
    with pytest.raises(arena.InputError, match=f"^{wanted_by} takes one agent, but bots holds 2"):
        call("bots")


def test_the_host_names_no_game_and_no_agent():
    names = {entry["name"] for kind in ("games", "agents") for entry in arena.listing(kind)}
    also_words_or_libraries = {"random", "scripted", "referee", "gym", "openspiel", "pettingzoo"}
    also_words_or_libraries |= {"sb3", "solver"}
    named = re.compile(rf"\b({'|'.join(map(re.escape, names - also_words_or_libraries))})\b", re.I)
    files = [path for path in Path(arena.__file__).parent.rglob("*.*") if path.suffix != ".pyc"]
    assert [path.name for path in files if named.search(path.read_text("utf-8"))] == []
