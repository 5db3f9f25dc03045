"""Arena's speed beside its peers, then how it scales and how long it keeps a user waiting.

Usage: python benchmarks/speed.py [SECTION...]. Linux only. `peers.py` names what to install.
"""

import contextlib
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np
import pyspiel

import arena
import peers
from arena.engine.live import LiveGames
from arena_games.connect4 import connect4
from arena_plugins.search.mcts import Mcts
from targets import Row, chosen, report

GAMES, REPEATS = 10_000_000, 5
SIMULATIONS, SEARCHED_GAMES = 1000, 10
COMMAND = str(Path(sys.executable).with_name("arena"))


def run(*arguments: object) -> tuple[float, float, str]:
    """A whole command's seconds, its peak memory in MB, and its output."""
    started, memory, output = time.perf_counter(), 0.0, None
    with subprocess.Popen(
        [COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd=os.environ["ARENA_HOME"],
    ) as process:
        while output is None:
            memory = max(memory, peak_memory(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=0.05)
    if process.returncode:
        sys.exit(f"arena {arguments} failed")
    return time.perf_counter() - started, memory, output


def peak_memory(process: int) -> float:
    """In MB, so far. `ru_maxrss` would include this larger process, from before the fork."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads and processes begun meanwhile are held to it too."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


def random_games(count: int, rival: str = "random") -> tuple[float, float]:
    """The seconds and the MB that a match takes. Its run is then removed."""
    match = "match", "connect4", "random", rival, "--jobs", 1, "--name", "timed", "--json"
    seconds, memory, output = run(*match, "--games", count)
    if json.loads(output)["games"] != count:
        sys.exit("games are missing")
    run("remove", "timed")
    return seconds, memory


def games() -> Iterator[Row]:
    """Each rate is the median of several, taken in turns, as a machine's speed drifts."""
    rates = {
        "asked": lambda: GAMES / random_games(GAMES, "random-static")[0],
        "reflex": lambda: GAMES / random_games(GAMES)[0],
        "OpenSpiel": peers.open_spiel_games,
        "PettingZoo": peers.pettingzoo_games,
    }
    if peers.installed("pgx"):
        rates["Pgx"] = peers.pgx_games
    if peers.installed("envpool"):
        rates["EnvPool"] = lambda: peers.envpool_rates("ConnectFour-v1").games
    with one_core():
        random_games(1000)
        random_games(1000, "random-static")
        turns = [[rate() for rate in rates.values()] for _ in range(REPEATS)]
    theirs = dict(zip(rates, np.median(turns, axis=0), strict=True))
    asked, reflex = theirs.pop("asked"), theirs.pop("reflex")
    for who, ours, goals in (
        ("`random` against `random-static`, both asked for each move", asked, {"OpenSpiel": 14}),
        ("`random` against itself, by its reflex", reflex, {"OpenSpiel": 8, "Pgx": 8}),
    ):
        yield f"Connect Four games a second, 10 million stored: {who}", f"{ours:,.0f}", "", True
        for name, peer in theirs.items():
            times, goal = ours / peer, goals.get(name, 0)
            target = f"{goal}x" if goal else ""
            yield f"... to {name} ({peer:,.0f})", f"{times:,.1f}x", target, times >= goal


def growth() -> Iterator[Row]:
    with one_core():
        random_games(2)
        (short_seconds, short_memory), (seconds, memory) = map(random_games, (GAMES // 10, GAMES))
    times = seconds / short_seconds
    yield "Time for 10 million games, to 1 million", f"{times:.1f}x", "11x at most", times <= 11
    measured = f"{short_memory:.0f} MB and {memory:.0f} MB"
    flat = memory < min(500, 1.15 * short_memory)
    yield "Memory at 1 million and 10 million games", measured, "flat, under 500 MB", flat


def simulations() -> Iterator[Row]:
    """Both search the same positions: every one in some games of `mcts` against itself."""
    game = arena.Game(connect4())
    agent, seeds = Mcts(game, SIMULATIONS), np.arange(SEARCHED_GAMES)
    agent.act(LiveGames(game, seeds, seeds).batch())
    peer_game = pyspiel.load_game("connect_four")
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(peer_game, evaluator, 1.4, SIMULATIONS, 1000, False, 0, False)

    table, states = LiveGames(game, seeds, seeds), [peer_game.new_initial_state() for _ in seeds]
    ours = peer = searched = 0.0
    while len(batch := table.batch()):
        started = time.perf_counter()
        actions = agent.act(batch)
        ours += time.perf_counter() - started
        for row, action in zip(batch.rows, actions, strict=True):
            started = time.perf_counter()
            bot.step(states[row])
            peer += time.perf_counter() - started
            states[row].apply_action(action)
        table.play(batch, actions)
        searched += len(batch) * SIMULATIONS
    measured = f"{peer / ours:.1f}x ({searched / ours:,.0f} against {searched / peer:,.0f})"
    yield "`mcts` simulations a second, to OpenSpiel", measured, "12x", peer >= 12 * ours


def vector_steps() -> Iterator[Row]:
    envs = arena.gym_vector_env("flappy", 1024)
    flaps = (np.random.default_rng(0).random((5000, envs.num_envs)) < 0.1).astype(np.int64)
    envs.reset(seed=0)
    for _ in range(2):  # The first pass loads the kernels.
        started = time.perf_counter()
        for actions in flaps:
            envs.step(actions)
    rate = flaps.size / (time.perf_counter() - started)
    what = '`gym_vector_env("flappy", 1024)`: steps a second'
    yield what, f"{rate:,.0f}", "10,000,000", rate >= 1e7


def learning() -> Iterator[Row]:
    """Arena's seconds include its validation; the peer's do not."""
    seeds, goal = (1, 2, 3), 475
    with one_core():
        models = [
            arena.train("gym:CartPole-v1", "ddqn", time=20, target=goal, seed=seed)
            for seed in seeds
        ]
        theirs = [peers.sb3_cartpole(seed, goal) for seed in seeds]
    ours = [(model.info.curve[-1].seconds, model.info.score) for model in models]
    for name, runs in ("`ddqn`", ours), ("Stable-Baselines3's tuned DQN", theirs):
        times = [f"{seconds:.0f} s" if score >= goal else "never" for seconds, score in runs]
        yield f"CartPole to {goal} in validation, three seeds: {name}", ", ".join(times), "", True


def cores() -> Iterator[Row]:
    league = "league", "connect4", "mcts:2000", "mcts:4000", "alphabeta:nodes=20000"
    run(*league, "--games", 2)
    turns = [[run(*league, "--games", 600, "--jobs", jobs)[0] for jobs in (1, 2)] for _ in range(3)]
    one, two = np.median(turns, axis=0)
    measured = f"{one / two:.2f}x ({one:.1f} s and {two:.1f} s)"
    yield "A league of search agents on two cores, to one", measured, "1.8x", one >= 1.8 * two


def show() -> Iterator[Row]:
    agents = {f"agent-{number}": "random" for number in range(100)}
    result = arena.league("connect4", agents, games=204, name="large")
    seconds = np.median([run("show", "large")[0] for _ in range(3)])
    what = f"`arena show`, 100 agents and {result.games:,} games"
    yield what, f"{seconds:.1f} s", "3 s", seconds < 3


def waiting() -> Iterator[Row]:
    for command in ("--help", "list"):
        seconds = np.median([run(command)[0] for _ in range(5)])
        yield f"`arena {command}`", f"{seconds:.2f} s", "0.5 s", seconds < 0.5
    for command, limit in ("league connect4", 15), ("match flappy es-agent", 10):
        run(*command.split())  # `waiting.py` times the first run.
        seconds = run(*command.split())[0]
        yield f"`arena {command}`, once compiled", f"{seconds:.1f} s", f"{limit} s", seconds < limit


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = "numba", "open-spiel", "pgx", "envpool", "pettingzoo", "stable-baselines3"
    installed = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in packages if name in installed)
    cores = f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else 'a CPU'}"
    return f"{cores}; Python {platform.python_version()}, {versions}.\n"


SECTIONS = games, growth, simulations, vector_steps, learning, cores, show, waiting

if __name__ == "__main__":
    print(machine())
    sys.exit(report(*chosen(SECTIONS)))
