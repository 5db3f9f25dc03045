"""Leagues on a real Dask cluster, which listens on the loopback interface only."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import psutil
import pytest

import arena
from arena.loading.sources import bundle
from arena.store.tensors import load_tensors
from arena.tournament.pool import task_pool
from arena.tournament.runner import Runner
from party_games import party
from tournament.watching import PATIENCE, alive, family, install_probe, outcome, stored, wait_for
from toy_games import toy

distributed = pytest.importorskip("distributed")
configure = pytest.importorskip("dask.config").set
cloudpickle.register_pickle_by_value(sys.modules[__name__])

LOCAL_GAME = """
import arena_probe
from size import STONES

def game():
    return arena_probe.pile(STONES)
"""
FOLDER_BOT = """
import rule

def choose(turn):
    with open("data/take.txt") as file:
        return rule.limit(int(file.read()))
"""
STUCK_BOT = """
import os, pathlib, time

def choose(turn):
    pathlib.Path({signals!r}, f"pid-{{os.getpid()}}").touch()
    time.sleep(3600)
"""
PAIR = ["random", "random-static"]


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        protocol="tcp://",
        processes=True,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARENA_COMPILE", "0")
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        # Or a worker is not restarted if it happens to be dead 15 s after an earlier kill.
        patient = configure({"distributed.deploy.lost-worker-timeout": "1h"})
        with patient, local_cluster(2) as cluster, distributed.Client(cluster) as client:
            yield client


def use_site(site):
    """Runs on a worker, and decides which copy of the probe is installed there."""
    sys.path[:] = [path for path in sys.path if not os.path.exists(f"{path}/arena_probe.py")]  # noqa: PTH110
    sys.path += [str(site)] if site else []


@pytest.fixture
def address(dask, site, monkeypatch):
    from arena.tournament.cluster import client

    monkeypatch.setattr(client, "CONNECT_SECONDS", PATIENCE)
    dask.wait_for_workers(2, PATIENCE)
    dask.run(use_site, site)
    return dask.scheduler.address


def leftovers(dask):
    """The processes and files that runs have left on the workers."""
    processes = [child for worker in dask.run(os.getpid).values() for child in family(worker)]
    listings = dask.run(lambda dask_worker: os.listdir(dask_worker.local_directory))  # noqa: PTH208
    return alive(processes) + [n for names in listings.values() for n in names if "arena" in n]


def test_workers_need_none_of_the_users_files(address, dask, folder, model_of, monkeypatch):
    files = {
        "game.py": LOCAL_GAME,
        "size.py": "STONES = 17\n",
        "bots/ann/bot.py": FOLDER_BOT,
        "bots/ann/rule.py": "def limit(take):\n    return min(take, 2)\n",
        "bots/ann/data/take.txt": "1",
        "bots/broken.py": "import no_such_module\ndef choose(turn): ...\n",
    }
    for name, text in files.items():
        (folder / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "mine" / name).write_text(text)
    model_of("mine/game.py").rename(folder / "mine/net.safetensors")
    agents = ["mine/bots", "net=mine/net.safetensors", lambda turn: turn.rng.choice(turn.legal)]
    flags = {"games": 12, "move_time": "1m", "load_time": "5m"}
    result = arena.league("mine/game.py", agents, name="here", jobs=1, **flags)
    assert [each.agent for each in result.standings if each.forfeits] == ["broken"]

    def play_without_the_files(*arguments, play=Runner.play):
        (folder / "mine").rename(folder / "gone")
        return play(*arguments)

    monkeypatch.setattr(Runner, "play", play_without_the_files)
    arena.league("mine/game.py", agents, name="there", cluster=address, **flags)
    assert outcome("there") == outcome("here")
    assert leftovers(dask) == []


def test_a_pool_runs_any_function_on_the_files_as_they_were(address, dask, folder):
    (folder / "note.txt").write_text("first")
    files = bundle(folder / "note.txt")
    with task_pool(1, address, [files]) as pool:
        (folder / "note.txt").write_text("second")
        assert pool.submit(lambda files: files.main.read_text(), files, lane=0).result() == "first"
        first, other, again = (pool.submit(os.getpid, lane=n) for n in (0, 1, 0))
        assert first.result() == again.result() != other.result()
        with pytest.raises(arena.ArenaError, match=r"on the worker at .* a process died$"):
            pool.submit(os._exit, 1, lane=0).result()
    assert leftovers(dask) == []


def test_a_file_that_a_bot_first_opens_in_play_is_sent_for(address, folder):
    (folder / "ann.py").write_text("def choose(turn): return int(open('ta' + 'ke.txt').read())")
    (folder / "take.txt").write_text("1")
    result = arena.match("pile", "ann.py", "random", games=6, move_time="1m", cluster=address)
    assert (result.games, [each.forfeits for each in result.standings]) == (6, [0, 0])


@pytest.mark.parametrize("schedule", ["round-robin", "adaptive"])
def test_a_league_of_three_seats_is_the_same_there(address, schedule):
    agents = [*PAIR, "b=random", lambda turn: 2 if turn.rng.random() < 0.8 else None]
    flags = {"schedule": schedule, "games": 12}
    arena.league(party("dice"), agents, name="here", jobs=1, **flags)
    arena.league(party("dice"), agents, name="there", cluster=address, **flags)
    assert outcome("there") == outcome("here")


def test_a_comparison_stops_at_the_same_round(address, dask):
    arena.compare("pile", *PAIR, margin=60, name="here", jobs=1)
    arena.compare("pile", *PAIR, margin=60, name="there", cluster=address)
    assert outcome("there") == outcome("here")
    assert leftovers(dask) == []


def test_a_worker_killed_midway(address, dask, signals, start):
    agents = [signals.agent, "random"]
    signals.set("pause", 0.02)
    process = start("league", "pile", *agents, "--games", 800, "--cluster", address)
    wait_for(lambda: stored("pile-1"), process)
    players = signals.processes()
    workers = set(dask.run(os.getpid).values())
    assert {player.ppid() for player in players} <= workers  # Never on a worker's own threads.
    players[0].parent().kill()
    assert stored("pile-1") < 800
    wait_for(lambda: not alive(players[:1]))
    signals.set("pause", 0)
    assert process.wait() == 0, process.communicate()
    arena.league("pile", agents, games=800, name="unbroken", jobs=1)
    assert outcome("pile-1") == outcome("unbroken")


@pytest.fixture
def killer(dask):
    """For `on_metrics`: after the first tasks, it kills one of the workers that ran them."""

    def kill(row):
        if not kill.busy:
            kill.busy = [each for each in dask.run(os.getpid).values() if family(each)]
            kill.steps = row["steps"]
            psutil.Process(kill.busy[0]).kill()

    kill.busy = []
    return kill


def assert_same_training(*models):
    (here, kept_here), (there, kept_there) = (
        (arena.load_model(each.path), load_tensors(each.path.with_suffix(".checkpoint"))[0])
        for each in models
    )
    np.testing.assert_equal(there.weights, here.weights)
    np.testing.assert_equal(kept_there, kept_here)
    assert [each.metrics for each in there.info.curve] == [each.metrics for each in here.info.curve]


@pytest.mark.parametrize(
    ("game", "learner", "opponent"),
    [
        ("gym:Pendulum-v1,max_steps=5", "es-agent:population=4,episodes=3", None),
        ("pile:stones=9", "ga-agent:population=6,episodes=3,retests=2", None),
        (
            "pile:stones=9",
            "cns-agent:population=6,episodes=3,retests=2,hidden=8,compression=1",
            "pool",
        ),
    ],
)
def test_evolution_gives_the_same_model_with_a_worker_killed(
    game, learner, opponent, address, killer, monkeypatch
):
    monkeypatch.setattr(arena.Trainer, "validation_games", 2)
    flags = {"steps": 250, "opponent": opponent, "jobs": 1}
    there = arena.train(game, learner, cluster=address, on_metrics=killer, **flags)
    assert killer.busy
    assert there.info.curve[-1].steps > killer.steps
    assert_same_training(arena.train(game, learner, **flags), there)


def test_actors_play_on_a_cluster_and_outlast_a_worker(address, killer):
    learner = "ddqn:actors=2,hidden=16,frames=2,warm_up=200,learning_rate=0.01,reuse=6"
    model = arena.train(toy("recall"), learner, steps=1500, cluster=address, on_metrics=killer)
    assert (len(killer.busy), model.info.score) == (2, 1)


def test_a_learner_that_cannot_use_a_cluster_says_so(address):
    with pytest.raises(arena.InputError, match="habit cannot use a cluster"):
        arena.train("pile", "habit", steps=1, cluster=address)
    assert arena.listing("models") == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_bot_outlives_a_stopped_run(stop, address, dask, signals, start, folder):
    from arena.tournament.cluster import node

    dask.run(setattr, node, "_IDLE_SECONDS", 2)
    bot = STUCK_BOT.format(
        signals=str(signals.folder),
    )
    (folder / "stuck.py").write_text(bot)
    flags = "--games", 2, "--move-time", "2h", "--cluster", address
    process = start("match", "pile", "stuck.py", "random", *flags)
    wait_for(signals.process_ids, process)
    bots = signals.processes()
    process.send_signal(stop)
    assert process.wait() == (130 if stop == signal.SIGINT else -stop)
    wait_for(lambda: not alive(bots))
    wait_for(lambda: not leftovers(dask))


def test_a_module_that_only_the_user_has_is_no_forfeit(address, folder, monkeypatch):
    (folder / "only_here.py").touch()
    monkeypatch.syspath_prepend(folder)

    class Importer(arena.Agent):
        def prepare(self):
            import only_here  # noqa: F401

        def act(self, batch):
            return batch.random_actions()

    with pytest.raises(arena.InputError, match=r"worker at tcp.*Importer cannot.*'only_here'"):
        arena.match("pile", Importer, "random", games=2, cluster=address)
    assert arena.show().games == 0


def test_a_fault_in_the_game_names_it(address):
    with pytest.raises(arena.GameFault, match="the game 'pile' failed: ZeroDivisionError"):
        arena.match("pile:faulty=1", *PAIR, games=2, cluster=address)


@pytest.mark.parametrize(
    ("version", "complaint"),
    [
        (None, "lacks the game 'pile', version 1 from arena-probe 1.0"),
        ("2.0", "has the game 'pile' in version 1 from arena-probe 2.0, and this run uses .* 1.0"),
    ],
)
def test_a_worker_with_other_plugins_is_refused(version, complaint, address, dask, folder):
    odd = min(dask.nthreads())
    dask.run(use_site, version and install_probe(folder / "other", version), workers=[odd])
    with pytest.raises(arena.InputError, match=f"the worker at {odd} {complaint}"):
        arena.league("pile", PAIR, cluster=address)
    assert arena.listing("runs") == []


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("arena.tournament.cluster.client.WORKER_SECONDS", 0.2)


def test_a_cluster_with_no_workers(impatient):
    with local_cluster(0) as cluster, pytest.raises(arena.InputError, match="has no workers"):
        arena.league("pile", PAIR, cluster=cluster.scheduler_address)


def test_losing_every_worker_keeps_the_games(signals, monkeypatch):
    signals.set("pause", 0.02)
    with local_cluster(1) as cluster, ThreadPoolExecutor() as pool:
        flags = {"games": 800, "cluster": cluster.scheduler_address}
        league = pool.submit(arena.league, "pile", [signals.agent, "random"], **flags)
        wait_for(lambda: league.done() or stored("pile-1"))
        players = signals.processes()
        monkeypatch.setattr("arena.tournament.cluster.client.WORKER_SECONDS", 0.2)
        cluster.scale(0)
        with pytest.raises(arena.ArenaError, match="no workers left"):
            league.result()
    assert 0 < stored("pile-1") < 800
    wait_for(lambda: not alive(players))


@pytest.fixture
def closed_address(monkeypatch):
    monkeypatch.setattr("arena.tournament.cluster.client.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Never listens.
        yield f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


def test_an_unreachable_scheduler(closed_address):
    with pytest.raises(arena.InputError, match=f"no Dask scheduler answers at {closed_address}"):
        arena.league("pile", PAIR, cluster=closed_address)
    assert arena.listing("runs") == []


def test_a_malformed_address():
    with pytest.raises(arena.InputError, match="--cluster should be like"):
        arena.league("pile", PAIR, cluster="tcp://127.0.0.1:port")


def test_a_missing_extra(closed_address, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(arena.InputError, match=r"pip install \"game-ai-arena\[cluster\]\""):
        arena.league("pile", PAIR, cluster=closed_address)
