"""However a run is stopped, what it stored is kept, and the same command completes it."""

import itertools
import json
import os
import random
import resource
import signal
import time

import psutil
import pytest

import arena
from arena.store.runs import Store
from arena.tournament import writer
from tournament.watching import alive, family, outcome, stored, wait_for

LOOPING = """
import os, pathlib

def choose(turn):
    pathlib.Path({path!r}).write_text(str(os.getpid()))
    while True:
        pass
"""


def test_twenty_kills_at_random_moments(signals, start):
    agents = [signals.agent, "random", "random-static", "zed=random"]
    arena.league("pile", agents, games=1200, name="unbroken", jobs=1)
    signals.set("pause", 0.0005)
    moments = random.Random(1)
    for _ in range(20):
        before = stored("killed")
        process = start("league", "pile", *agents, "--games", 1200, "--name", "killed", "--jobs", 2)
        wait_for(lambda before=before: stored("killed") > before, process)
        time.sleep(moments.uniform(0, 0.3))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    assert stored("killed") < stored("unbroken")
    signals.set("pause", 0)
    arena.league("pile", agents, name="killed", jobs=1)
    assert outcome("killed") == outcome("unbroken")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_on_workers(stop, signals, start):
    agents = [signals.agent, "random"]
    signals.set("pause", 0.02)
    process = start("league", "pile", *agents, "--games", 800, "--jobs", 2)
    wait_for(lambda: len(signals.process_ids()) == 3 and stored("pile-1"), process)
    children = family(process.pid)
    # Ctrl-C reaches the whole group; `kill -9` reaches one process.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    output, errors = process.communicate()
    if stop == signal.SIGINT:
        assert (process.returncode, output) == (130, "")
        assert errors == "Stopped. To go on, repeat the command with --name pile-1\n"
    wait_for(lambda: not alive(children))

    assert 0 < stored("pile-1") < 800
    signals.set("pause", 0)
    for name in ("pile-1", "unbroken"):
        arena.league("pile", agents, games=800, name=name, jobs=1)
    assert outcome("pile-1") == outcome("unbroken")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_looping_bot_does_not_outlive_the_run(stop, folder, start):
    note = folder / "looping"
    (folder / "loop.py").write_text(LOOPING.format(path=str(note)))
    process = start("match", "pile", "loop.py", "random", "--move-time", "1h")
    wait_for(lambda: note.exists() and note.read_text(), process)
    children = [psutil.Process(int(note.read_text())), *family(process.pid)]
    process.send_signal(stop)
    assert process.wait() == (130 if stop == signal.SIGINT else -stop)
    wait_for(lambda: not alive(children))


def test_a_full_disk(cli, signals, folder):
    agents = [signals.agent, "random"]
    arena.league("pile", agents, games=200, name="full", jobs=1)
    limit = (folder / "home/results.sqlite").stat().st_size + 8192

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    command = "league", "pile", *agents, "--games", 800, "--name", "full", "--jobs", 1
    errors = cli(*command, code=1, preexec_fn=fill_disk).stderr
    assert "cannot use the store" in errors
    assert "--name full" in errors
    assert 200 <= stored("full") < 800
    for name in ("full", "unbroken"):
        arena.league("pile", agents, games=800, name=name, jobs=1)
    assert outcome("full") == outcome("unbroken")


@pytest.fixture
def every_commit_is_large(monkeypatch):
    monkeypatch.setattr(writer, "_MANY_GAMES", 1)
    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)


def test_a_plugin_hears_once_of_games_written_while_play_goes_on(every_commit_is_large, heard):
    arena.match("pile", "random", "random-static", games=400, jobs=1)
    seeds = [game["seed"] for game in arena.export()]
    assert len(seeds) == 400
    assert [game["seed"] for game in heard()] == seeds


def test_a_write_that_fails_while_play_goes_on_stops_the_run(every_commit_is_large, monkeypatch):
    add, calls = Store.add, itertools.count()

    def fail_once(*arguments):
        if next(calls) == 1:
            raise arena.ArenaError("the disk is full")
        return add(*arguments)

    monkeypatch.setattr(Store, "add", fail_once)
    with pytest.raises(arena.ArenaError, match="the disk is full"):
        arena.match("pile", "random", "random-static", games=400, name="full", jobs=1)
    assert 0 < stored("full") < 400
    for name in ("full", "unbroken"):
        arena.match("pile", "random", "random-static", games=400, name=name, jobs=1)
    assert outcome("full") == outcome("unbroken")


@pytest.mark.parametrize(
    ("flags", "names"), [((), ["pile-1", "pile-2"]), (("--name", "same"), ["same"])]
)
def test_two_commands_share_a_new_folder(flags, names, signals, start, heard, folder):
    agents = [signals.agent, "random"]
    signals.set("pause", 0.02)
    command = "league", "pile", *agents, "--games", 800, "--jobs", 1, "--json", *flags
    processes = [start(*command), start(*command)]
    wait_for(lambda: len(signals.process_ids()) == 2, processes[0])
    signals.set("pause", 0)
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert sorted({result["run"] for result in results}) == names
    assert (folder / "heard-games").read_text().count("\n") == 800 * len(names)

    unbroken = arena.league("pile", agents, games=800, name="unbroken", jobs=1).to_dict()
    for result in results:
        assert result["standings"] == unbroken["standings"]
        assert outcome(result["run"]) == outcome("unbroken")


def test_a_fault_in_the_game_keeps_what_was_finished(cli):
    command = "league", "pile:faulty=200", "random", "random-static", "--games", 4000
    done = cli(*command, code=1)
    assert done.stdout == ""
    assert "the game 'pile' failed: ZeroDivisionError: a bad deal (arena_probe.py" in done.stderr
    assert "arena show pile-1" in done.stderr
    result = arena.show()
    assert 0 < result.games < result.planned_games
    assert [standing.forfeits for standing in result.standings] == [0, 0]
