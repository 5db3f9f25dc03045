"""What a bot is made of, and that no game is stored under a version that did not play it."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import arena
from arena.tournament.versions import Versions
from tournament.watching import outcome, stored, wait_for

FLAGS = {"games": 4, "move_time": "1m", "load_time": "2m", "jobs": 1}
READER = """
    import os, time

    def train():
        open("take.txt", "w").write("2")

    def choose(turn):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return int(open("ta" + "ke.txt").read())
"""


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(str(text)))


def league(*agents, name="class", **flags):
    return arena.league("pile", [*agents, "random"], name=name, **FLAGS | flags)


def equals_a_fresh_run(*agents, **flags):
    league(*agents, name="fresh", **flags)
    equal = outcome("class") == outcome("fresh")
    arena.remove("fresh")
    return equal


@pytest.mark.parametrize("main", ["ann.py", "ann/bot.py"])
def test_a_file_that_it_reads_is_part_of_a_bot_whatever_its_source_says(main, heard, capsys):
    write(f"bots/{main}", READER)
    data = Path("bots", main).with_name("take.txt")
    write(data, 0)
    league("bots")
    first = outcome("class")
    write(data, 1)
    league("bots")
    assert len(heard()) == 8
    assert outcome("class") != first

    write(data, 0)
    league("bots")
    assert (heard(), outcome("class")) == ([], first)
    assert "whose games count again: ann." in capsys.readouterr().err


def test_a_file_outside_its_folder_is_part_of_a_bot(heard):
    write("bots/ann/bot.py", "def choose(turn): return int(open('../../take.txt').read())")
    for take in "011":
        write("take.txt", take)
        league("bots")
    assert len(heard()) == 8


WRITER = """
    import json, logging, os, time
    from pathlib import Path

    logging.basicConfig(filename="debug.out")
    SEEN = Path(__file__).with_name("seen.json")

    def choose(turn):
        seen = json.loads(SEEN.read_text()) if SEEN.exists() else 0
        Path("seen.part").write_text(json.dumps(seen + 1))
        os.replace("seen.part", SEEN)
        logging.error("a move")
        open(f"move_{time.time_ns()}.txt", "w")
        return 0
"""


@pytest.mark.parametrize("main", ["ann.py", "ann/bot.py"])
def test_logs_and_caches_are_not_edits(main, heard, capsys):
    write(f"bots/{main}", WRITER)
    assert league("bots").standings[0].forfeits == 0
    league("bots", games=8)
    write(Path("bots", main).with_name(".DS_Store"), "")
    league("bots", games=8)
    assert len(heard()) == 8
    assert "hanged" not in capsys.readouterr().err


OPENED_FOR_WRITING = {
    "update": "TAKE = int(open(NAME, 'r+').read())",
    "map": "import numpy; TAKE = int(numpy.memmap(NAME).tobytes())",
    "save": "TAKE = int(Path(NAME).read_text()); Path(NAME).write_text(str(TAKE))",
    "default": "Path(NAME).exists() or Path(NAME).write_text('0'); TAKE = int(open(NAME).read())",
}


@pytest.mark.parametrize("way", OPENED_FOR_WRITING)
def test_a_file_that_it_could_change_but_does_not_is_part_of_a_bot(way, heard):
    lines = "from pathlib import Path", "NAME = 'take.txt'", OPENED_FOR_WRITING[way]
    write("bots/ann.py", "\n".join([*lines, "def choose(turn): return TAKE"]))
    if way != "default":
        write("bots/take.txt", 0)
    for _ in range(2):
        league("bots")
    assert len(heard()) == 4
    write("bots/take.txt", 1)
    league("bots")
    assert len(heard()) == 4
    assert equals_a_fresh_run("bots")


@pytest.mark.parametrize("make", ["TemporaryDirectory()", "TemporaryDirectory(dir='.')"])
def test_what_a_bot_unpacks_while_it_loads_is_no_edit(make, heard):
    unpacker = f"""
        import pathlib, tempfile

        FOLDER = tempfile.{make}
        TAKE = pathlib.Path(FOLDER.name, "take.txt")
        TAKE.write_text("0")
        TAKE.read_text()

        def choose(turn): return int(TAKE.read_text())
    """
    write("bots/ann.py", unpacker)
    for _ in range(2):
        league("bots")
    assert len(heard()) == 4


@pytest.mark.parametrize("when", ["count()", "def choose(turn): return count()"])
def test_every_command_names_a_file_that_a_bot_reads_and_changes(when, heard, capsys):
    counter = """
        def count():
            with open("co" + "unt.txt", "r+") as file:
                file.write(file.read(1))
            return 0

        def choose(turn): return 0
    """
    write("bots/ann.py", textwrap.dedent(counter).rstrip() + f"\n{when}")
    write("bots/count.txt", 0)
    for name in ("class", "other", "class"):
        league("bots", name=name)
        said = capsys.readouterr().err
        assert said.count("ann both reads and writes count.txt") == said.count("--redo ann") == 1
    assert len(heard()) == 8


def test_a_rivals_files_are_not_part_of_a_bot(heard):
    write("bots/ann.py", READER)
    write("bots/take.txt", 0)
    league("bots/ann.py")
    write("bots/bob.py", "def choose(turn): return int(open('bob.txt').read())")
    write("bots/bob.txt", 1)
    league("bots/ann.py")
    assert len(heard()) == 4


PROGRAM = """
    import json, pathlib, sys

    for line in sys.stdin:
        kind = json.loads(line)["type"]
        with open("history.csv", "a") as history:
            history.write(kind)
        if kind != "new_game":
            take = int((pathlib.Path(sys.argv[1]) / "take").read_text())
            print(json.dumps({"ready": True} if kind == "hello" else {"action": take}), flush=True)
"""


def test_a_folder_that_a_command_names_is_part_of_it_and_its_output_is_not(heard):
    write("program.py", PROGRAM)
    agent = f"cy=exe:{sys.executable} program.py build"
    for take in "0011":
        write("build/take", take)
        assert [each.forfeits for each in league(agent).standings] == [0, 0]
    assert len(heard()) == 8
    assert equals_a_fresh_run(agent)


JAVA = """
    public class Bot {
        public static void main(String[] arguments) {
            var lines = new java.util.Scanner(System.in);
            while (lines.hasNextLine()) {
                String line = lines.nextLine();
                if (line.contains("hello")) System.out.println("{\\"ready\\": true}");
                else if (line.contains("legal")) System.out.println("{\\"action\\": TAKE}");
            }
        }
    }
"""


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a Java compiler")
def test_a_recompiled_java_bot_plays_again():
    for take in "02":
        write("Bot.java", JAVA.replace("TAKE", take))
        subprocess.run(["javac", "-d", "j", "Bot.java"], check=True)
        Path("Bot.java").unlink()
        league("cy=exe:java -cp j Bot")
        for game in arena.export():
            assert set(game["actions"][game["players"].index("cy") :: 2]) == {int(take)}


ADAPTER = """
    import arena

    @arena.hookimpl
    def arena_adapt_bot(source):
        return "course:adapt" if "COURSE" in source else None

    def adapt(file):
        return lambda turn: TAKE
"""


def test_an_edited_adapter_replays_its_bots(cli, heard, monkeypatch, folder):
    write("site/course-1.dist-info/METADATA", "Name: course\nVersion: 1\n")
    write("site/course-1.dist-info/entry_points.txt", "[arena]\ncourse = course\n")
    write("ann.py", "COURSE = 1")
    monkeypatch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for take in "022":
        write("site/course.py", ADAPTER.replace("TAKE", take))
        cli("league", "pile", "ann.py", "random", "--games", 2, "--name", "class")
    assert [game["culprit"] for game in heard()] == [None] * 4


def test_a_bot_that_could_not_start_is_tried_again(monkeypatch, folder, heard):
    write("ann.py", "import lacking\ndef choose(turn): return 0")
    write("site/other.py", "")
    monkeypatch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
    for _ in range(2):
        assert league("ann.py").standings[-1].forfeits == 4
    assert len(heard()) == 4
    write("site/lacking.py", "")
    assert [each.forfeits for each in league("ann.py").standings] == [0, 0]


def test_redo_replays_one_entrant_for_a_cause_that_no_file_shows(monkeypatch, heard, cli):
    write("ann.py", "import os\ndef choose(turn): return int(os.environ['TAKE'])")
    agents = "ann.py", "random-static"
    monkeypatch.setenv("TAKE", "0")
    league(*agents)
    heard()
    monkeypatch.setenv("TAKE", "2")
    cli("league", "pile", *agents, "random", "--name", "class", "--redo", "ann")
    league(*agents)
    assert ["ann" in game["players"] for game in heard()] == [True] * 8
    assert equals_a_fresh_run(*agents)


@pytest.mark.parametrize(
    ("name", "redo", "complaint"),
    [("class", "randon", "did you mean 'random'"), ("new", "random", "needs the --name")],
)
def test_redo_needs_a_stored_run_and_one_of_its_entrants(name, redo, complaint):
    league("random-static")
    with pytest.raises(arena.InputError, match=complaint):
        league("random-static", name=name, redo=redo)


def start_slow_league(start, monkeypatch, games):
    with monkeypatch.context() as patch:
        patch.setenv("PAUSE", "0.01")
        limits = "--move-time", "1m", "--load-time", "2m", "--jobs", 1
        return start(
            "league", "pile", "bots", "random", "--name", "class", "--games", games, *limits
        )


def test_an_edit_during_a_run_that_is_undone_leaves_no_trace(start, monkeypatch):
    write("bots/ann/bot.py", READER)
    write("bots/ann/take.txt", 0)
    process = start_slow_league(start, monkeypatch, 100)
    wait_for(lambda: stored("class"), process)
    write("bots/ann/take.txt", "not a number")
    assert "take.txt changed during the run" in process.stderr.readline()
    process.communicate()
    assert arena.show("class").standings[-1].forfeits == 100
    write("bots/ann/take.txt", 0)
    assert [each.forfeits for each in league("bots", games=100).standings] == [0, 0]
    assert equals_a_fresh_run("bots", games=100)


def test_an_edit_undone_within_one_block_is_noticed(monkeypatch):
    """The rival makes the edit, which lasts for one of the bot's moves."""
    write("bots/ann/bot.py", READER)
    write("bots/ann/take.txt", 0)
    edits = iter(["not a number", "0"])

    class Meddler(arena.Agent):
        def act(self, batch):
            if edit := next(edits, None):
                write("bots/ann/take.txt", edit)
            return batch.random_actions()

    result = arena.match("pile", "bots/ann", Meddler, **FLAGS)
    assert (result.games, [each.forfeits for each in result.standings]) == (4, [0, 0])


GAME_WITH_FILES = """
    import dataclasses, pathlib
    import arena_probe

    def game():
        size = pathlib.Path("size.txt").absolute()
        return dataclasses.replace(arena_probe.pile(int(size.read_text())), files=[size])
"""


def test_a_run_cannot_go_on_or_replay_once_a_file_of_its_game_has_changed():
    write("game.py", GAME_WITH_FILES)
    write("size.txt", 9)
    arena.match("game.py", "random", name="class", games=2)
    write("size.txt", 12)
    with pytest.raises(arena.InputError, match="the game's source code has changed"):
        arena.match("game.py", "random", name="class", games=4)
    with pytest.raises(arena.InputError, match=r"size\.txt may have changed"):
        arena.verify("class")
    write("size.txt", 9)
    assert arena.match("game.py", "random", name="class", games=4).games == 4


BOTS = {
    "ann/bot.py": READER,
    "bob.py": "import rule\ndef choose(turn): return rule.TAKE",
    "cy.py": "def choose(turn): return int(open('c' + 'y.txt').read())",
}
EDITED = {"ann/take.txt": "{}", "rule.py": "TAKE = {}", "cy.txt": "{}"}
EDITS = st.tuples(st.sampled_from(sorted(EDITED)), st.sampled_from(["0", "1", "?"]))
EVENTS = st.lists(EDITS | st.sampled_from(["undo", "enter", "play", "kill"]), max_size=5)


@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@example([("ann/take.txt", "1"), "kill", "enter", "undo", "kill"])
@example(["enter", "play", ("cy.txt", "?"), ("rule.py", "?"), "play", "undo", ("cy.txt", "1")])
@given(EVENTS)
def test_after_any_history_a_league_equals_a_fresh_run_of_its_files(start, folder, events):
    place = tempfile.mkdtemp(dir=folder)
    with contextlib.chdir(place), pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_HOME", f"{place}/home")
        for name in ("ann/bot.py", "bob.py"):
            write(f"bots/{name}", BOTS[name])
        for name, form in EDITED.items():
            write(f"bots/{name}", form.format(0))
        history = []
        for event in ["play", *events]:
            if event == "enter":
                write("bots/cy.py", BOTS["cy.py"])
            elif event == "play":
                league("bots")
            elif event == "kill":
                kill_while_playing(start_slow_league(start, patch, 400))
            elif event == "undo" and history:
                write(*history.pop())
            elif event != "undo":
                path = Path("bots", event[0])
                history.append((path, path.read_text()))
                write(path, EDITED[event[0]].format(event[1]))
        league("bots", games=12)
        assert equals_a_fresh_run("bots", games=12)


def kill_while_playing(process):
    heard = Path("heard-games")
    heard.write_text("")
    wait_for(lambda: heard.stat().st_size or process.poll() is not None)
    process.kill()
    process.wait()


def _edit_keeping_time(path):
    status = path.stat()
    path.write_text("2")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "stops"),
    [
        (lambda path: path.chmod(0o700), False),
        (lambda path: os.link(path, "link"), False),
        (lambda path: path.write_text("1"), True),  # It may have held something else meanwhile.
        (Path.unlink, True),
        pytest.param(
            _edit_keeping_time, True, marks=pytest.mark.skipif(os.name == "nt", reason="no ctime")
        ),
    ],
)
def test_only_a_write_to_a_file_of_the_game_stops_the_run(change, stops):
    write(path := Path("rules.txt"), 1)
    versions = Versions([], [path])
    time.sleep(0.02)  # File times move in ticks.
    change(path)
    stopped = pytest.raises(arena.ArenaError, match="part of the game, changed during the run")
    with stopped if stops else contextlib.nullcontext():
        assert versions.confirm([]) == []
