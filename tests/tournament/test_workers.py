import json
import os
import subprocess
import sys
from concurrent.futures import Future
from types import SimpleNamespace

import loky
import psutil
import pytest

import arena
from arena.loading.agents import LoadedAgents
from arena.tournament import runner, workers
from tournament.watching import outcome

UNGUARDED = """
import os, pathlib, time
import arena

print("top level")
MAIN = os.getpid()

def mine(turn):
    pathlib.Path(f"pid-{os.getpid()}").touch()
    time.sleep(0.02 if os.getpid() == MAIN else 0)
    return turn.rng.choice(turn.legal)

result = arena.league("pile", [mine, "random"], games=200, jobs=2)
print(result.games, sum(standing.forfeits for standing in result.standings))
"""


def test_export_is_the_same_on_two_workers(signals):
    agents = [signals.agent, "random", "random-static"]
    arena.league("pile", agents, games=200, name="one", jobs=1)
    signals.set("meet", 2)
    arena.league("pile", agents[::-1], games=200, name="two", jobs=2)
    worker_ids = signals.process_ids() - {os.getpid()}
    assert len(worker_ids) == 2
    assert not any(map(psutil.pid_exists, worker_ids))
    assert list(arena.export("two")) == list(arena.export("one"))
    arena.league("pile", agents, name="two")
    assert outcome("two") == outcome("one")


def test_a_script_needs_no_main_guard(folder):
    (folder / "script.py").write_text(UNGUARDED)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == "top level\n200 0\n", done.stderr
    assert len(list(folder.glob("pid-*"))) > 1


def test_hooks_hear_of_every_game_and_of_the_result(folder, heard):
    (folder / "heard-runs").touch()
    result = arena.league("pile", ["random", "random-static"], games=60, name="loud")
    exported = [{"run": "loud", **game} for game in arena.export()]
    assert [game | {"number": number} for number, game in enumerate(heard())] == exported
    assert json.loads((folder / "heard-runs").read_text()) == result.to_dict()


class WorkersStarted(Exception):
    pass


class Field:
    """Agents whose thinking moves a pretend clock, so that the machine's speed plays no part."""

    def __init__(self):
        self.now = 0.0
        self.batches = []

    def agent(self, per_game=0.0, per_batch=0.0):
        field = self

        class Timed(arena.Agent):
            def act(self, batch):
                field.now += per_batch + per_game * len(batch)
                field.batches.append(len(batch))
                return batch.random_actions()

        return Timed


@pytest.fixture
def field(monkeypatch):
    def refuse(count, for_bots):
        raise WorkersStarted

    field = Field()
    monkeypatch.setattr(workers, "working_clock", lambda: field.now)
    monkeypatch.setattr(
        "arena.tournament.writer.time", SimpleNamespace(monotonic=lambda: field.now)
    )
    monkeypatch.setattr(runner, "LocalWorkers", refuse)
    return field


def test_a_small_run_starts_no_workers(field):
    assert arena.league("dice", [field.agent(0.01), field.agent(0.01)], jobs=2).games == 200


def test_a_quick_comparison_starts_no_workers_however_high_its_cap(field):
    slow = field.agent(0.002)
    assert arena.compare("dice", slow, slow, games=10**6, jobs=2).verdict != "undecided"


@pytest.mark.parametrize("seconds", [0.1, 2])
def test_agents_that_are_slow_to_compile_go_to_different_workers(field, seconds, monkeypatch):
    class Compiles(arena.Agent):
        def act(self, batch):
            if not compile_times:
                compile_times.append(seconds)
            return batch.random_actions()

    class Watched:
        count = 2

        def submit_all(self, tasks):
            submitted.append(tasks[0].group)
            future, loaded = Future(), LoadedAgents(tasks[0].source.load())
            future.set_result([workers.play_task(task, loaded) for task in tasks])
            return future

        def close(self):
            pass

    compile_times, submitted = [], []
    monkeypatch.setattr("arena.tournament.newcomers.compile_times", compile_times)
    monkeypatch.setattr(runner, "LocalWorkers", lambda count, for_bots: Watched())
    agents = {name: type(name, (Compiles,), {}) for name in "abcde"}
    arena.league("pile", agents, games=8, name="shared", jobs=2)
    assert submitted[:3] == ([(0, 2), (0, 3), (0, 4)] if seconds > 1 else [])
    arena.league("pile", agents, games=8, name="alone", jobs=1)
    assert list(arena.export("shared")) == list(arena.export("alone"))


def test_quick_agents_do_not_hide_a_slow_one(field):
    agents = {"a": field.agent(), "b": field.agent(), "c": field.agent(), "z": field.agent(0.01)}
    with pytest.raises(WorkersStarted):
        arena.league("dice", agents, games=800, jobs=2)
    assert field.now < 3


@pytest.mark.skipif(loky.cpu_count() == 1, reason="needs two cores")
def test_a_run_takes_every_core_unless_told_otherwise(field, monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    with pytest.raises(WorkersStarted):
        arena.match("dice", field.agent(0.25), games=200)


@pytest.mark.parametrize(("per_game", "size"), [(0.02, 50), (0.25, 4), (10, 1)])
def test_blocks_settle_near_a_second(field, per_game, size):
    arena.match("dice", field.agent(per_game), games=200, jobs=1)
    assert max(field.batches[2:]) == size  # The second tries whether games share their cost.
    assert field.batches[1] <= max(2, size)


def test_an_agent_whose_calls_are_slow_whatever_they_hold_gets_batches(field):
    arena.match("pile", field.agent(per_batch=0.15), "random", games=400, jobs=1)
    assert max(field.batches) >= 50


def test_long_episodes_are_played_side_by_side(field):
    long_game = "pile:stones=1500"
    arena.match(long_game, field.agent(per_batch=0.002), "random", games=2, jobs=1)
    one_round, field.now = field.now, 0
    arena.match(long_game, field.agent(per_batch=0.002), "random", games=38, jobs=1)
    assert one_round > 1
    assert field.now < 5 * one_round


def test_an_agent_that_fails_only_on_batches_gets_one_notice_and_no_forfeit(capsys):
    class Narrow(arena.Agent):
        def act(self, batch):
            (action,) = batch.random_actions()
            return [action]

    result = arena.match("pile", Narrow, "random", games=200, jobs=1)
    assert [each.forfeits for each in result.standings] == [0, 0]
    assert capsys.readouterr().err.count("fails on a batch of games but not on each alone") == 1
