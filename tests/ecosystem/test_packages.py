"""Plugins as their authors and users meet them: generated, built, installed and played."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import arena
from arena.testing import state_after

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "arena-dots-and-boxes"
RULES = EXAMPLE / "src" / "arena_dots_and_boxes" / "rules.py"
FOUR_BOXES = f"{RULES}:game,rows=2,cols=2"
PACKAGES = ["arena-dots-and-boxes", "stones", "Middle-Man"]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    """The example and two generated packages, built and installed into its `site` folder."""
    folder = tmp_path_factory.mktemp("workshop")
    shutil.copytree(EXAMPLE, folder / EXAMPLE.name)
    with contextlib.chdir(folder):
        arena.new("game", "stones")
        arena.new("agent", "Middle-Man")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    sources = [folder / name for name in PACKAGES]
    python("-m", "pip", "install", *offline, "--target", folder / "site", *sources)
    return folder


@pytest.fixture
def installed(workshop, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(workshop / "site"), prepend=os.pathsep)
    monkeypatch.setenv("ARENA_COMPILE", "0")  # Compiling would take longer than these few games.


def test_arenas_wheel_holds_every_file_of_its_packages(folder):
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {
        path.relative_to(package.parent).as_posix()
        for package in (ROOT / "arena", ROOT / "games/arena_games", ROOT / "plugins/arena_plugins")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_installed_packages_are_listed_and_join_a_league_unasked(installed, cli):
    listed = cli.json("list")
    assert {"dots-and-boxes", "stones"} <= {game["name"] for game in listed["games"]}
    assert {"box-taker", "Middle-Man"} <= {agent["name"] for agent in listed["agents"]}
    for game, agents in [
        ("dots-and-boxes:rows=1,cols=2", {"box-taker", "Middle-Man", "mcts"}),
        ("stones:heap=2", {"Middle-Man", "mcts"}),
    ]:
        standings = cli.json("league", game, "--games", 2, "--jobs", 1)["standings"]
        assert agents <= {standing["agent"] for standing in standings}
        assert not any(standing["forfeits"] for standing in standings)


def test_their_own_tests_pass_as_written(installed, workshop):
    output = python("-m", "pytest", "-q", *(workshop / name for name in PACKAGES))
    assert "9 passed" in output


def test_mcts_plays_the_example_well(monkeypatch):
    monkeypatch.setenv("ARENA_COMPILE", "0")
    (pairing,) = arena.match(FOUR_BOXES, "mcts:30", "random", games=20, jobs=1).pairings
    assert pairing.wins > 3 * pairing.losses


@pytest.mark.parametrize(("agent", "steps"), [("es-agent", 5_000_000), ("ddqn", 15_000)])
def test_built_in_learners_learn_the_example(agent, steps):
    model = arena.train(FOUR_BOXES, agent, steps=steps, seed=1, jobs=1)
    (pairing,) = arena.match(FOUR_BOXES, model, "random", games=400, jobs=1).pairings
    assert pairing.wins > 2 * pairing.losses


def test_the_example_passes_the_check_compiled():
    checkup = arena.check(FOUR_BOXES)
    assert (checkup.passed, checkup.steps[-1].status) == (True, "ok")


def test_a_heavy_registration_fails_the_check(workshop, folder, monkeypatch, cli):
    shutil.copytree(workshop / "site", folder / "site")
    with (folder / "site" / "arena_stones" / "__init__.py").open("a") as file:
        file.write("import arena_stones.rules\n")
    monkeypatch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
    report = json.loads(cli("check", "stones", "--games", 2, "--json", code=1).stdout)
    (failed,) = [step for step in report["steps"] if step["status"] == "failed"]
    assert (failed["name"], "numpy" in failed["detail"]) == ("light", True)


def test_a_broken_package_and_a_clash_of_games_harm_nothing_else(
    workshop, folder, monkeypatch, cli
):
    site = shutil.copytree(workshop / "site", folder / "site")
    (site / "arena_middle_man" / "__init__.py").write_text("import not_installed")
    stones = site / "arena_stones" / "__init__.py"
    stones.write_text(stones.read_text().replace('"stones"', '"dots-and-boxes"'))
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    errors = {plugin["name"]: plugin["error"] for plugin in cli.json("list", "plugins")}
    assert "No module named 'not_installed'" in errors["arena-middle-man"]
    refusal = cli("check", "dots-and-boxes", code=2).stderr
    assert "from arena-dots-and-boxes 0.1.0 and 'arena-stones'" in refusal
    python("-W", "error", "-c", "import arena.gym, gymnasium; gymnasium.spec('arena/Flappy-v0')")


def test_a_generated_game_compiles_once_its_record_is_declared(folder):
    rules = arena.new("game", "stones") / "src" / "arena_stones" / "rules.py"
    rules.write_text(rules.read_text().replace("# record=", "record="))
    steps = {step.name: step.status for step in arena.check(rules).steps}
    assert steps["compiled"] == "ok"


def test_a_generated_bot_passes_the_commands_that_new_prints(cli):
    assert "arena check connect4 ann.py" in cli("new", "bot", "ann").stdout
    assert {step.status for step in arena.check("connect4", "ann.py").steps} == {"ok"}


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("gaem", "x", "did you mean 'game'"),
        ("game", "../out", "cannot name a new game"),
        ("game", "my game", "cannot name a new game"),
        ("game", "connect4", "the plugin 'arena-games' from game-ai-arena"),
        ("agent", "self", "arena reserves it"),
        ("game", "plugins", "a module called arena_plugins"),
        ("bot", "random.py", "would hide the Python module"),
        ("bot", "mine", "mine.py already exists"),
    ],
)
def test_new_refuses_a_bad_name_and_touches_nothing(folder, kind, name, message):
    (folder / "mine.py").write_text("precious")
    with pytest.raises(arena.InputError, match=message):
        arena.new(kind, name)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"mine.py": "precious"}


def test_checking_a_package_before_installing_it_says_to_install_it():
    arena.new("game", "stones"), arena.new("agent", "middle")
    for arguments in (["stones"], ["connect4", "middle"]):
        with pytest.raises(arena.InputError, match="first run: pip install -e"):
            arena.check(*arguments)


def test_the_tutorials_code_is_the_examples():
    tutorial = (ROOT / "docs/guides/plugin-author.md").read_text()
    sources = "".join(path.read_text() for path in EXAMPLE.rglob("*.py"))
    blocks = re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL)
    assert [line for block in blocks for line in block.splitlines() if line not in sources] == []

    Path("rules.py").write_text("\n\n".join(blocks[:4]))
    assert arena.check("rules.py").steps[-1].status == "skipped"  # It is not compiled yet.
    arena.match("rules.py:game,rows=2,cols=2", "random", games=10, jobs=1)
    for line in arena.export():
        assert list(state_after(FOUR_BOXES, line["actions"])["score"]) == line["scores"]
