"""Speed beside OpenSpiel's C++ on one core, then waiting and memory. Needs `open-spiel`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyspiel

import arena
from arena.engine.table import Table
from arena_games.connect4 import connect4
from arena_plugins.mcts import Mcts
from targets import Row, report

GAMES, PEER_GAMES = 2_000_000, 100_000
SIMULATIONS, SEARCHED_GAMES = 1000, 10
COMMAND = str(Path(sys.executable).with_name("arena"))


def run(*arguments: object, **environment: str) -> tuple[float, float, str]:
    """A whole command's seconds, its largest process in MB, and its output."""
    started = time.perf_counter()
    with subprocess.Popen(
        [COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd=os.environ["ARENA_HOME"],
        env=os.environ | environment,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"arena {arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def random_games() -> Iterator[Row]:
    match = "match", "connect4", "random", "random", "--jobs", 1, "--json", "--games"
    run(*match, 2)
    _, small_memory, _ = run(*match, GAMES // 10)
    seconds, memory, output = run(*match, GAMES)
    ours = json.loads(output)["games"] / seconds

    game = pyspiel.load_game("connect_four")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]
    started = time.perf_counter()
    for seed in range(PEER_GAMES):
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
    peer = PEER_GAMES / (time.perf_counter() - started)

    what = "Random Connect Four games a second, 2 million stored, to `evaluate_bots`"
    yield what, f"{ours / peer:.1f}x ({ours:,.0f} against {peer:,.0f})", "4x", ours >= 4 * peer
    measured = f"{small_memory:.0f} MB and {memory:.0f} MB"
    flat = memory < min(500, 1.15 * small_memory)
    yield "Memory at 200 thousand and 2 million games", measured, "flat, under 500 MB", flat


def simulations() -> Iterator[Row]:
    """Both search the same positions: every one in some games of `mcts` against itself."""
    game = arena.Game(connect4())
    agent, seeds = Mcts(game, SIMULATIONS), np.arange(SEARCHED_GAMES)
    agent.act(Table(game, seeds, seeds).batch())
    peer_game = pyspiel.load_game("connect_four")
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(peer_game, evaluator, 1.4, SIMULATIONS, 1000, False, 0, False)

    table, states = Table(game, seeds, seeds), [peer_game.new_initial_state() for _ in seeds]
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
    yield "`mcts` simulations a second, to `MCTSBot`", measured, "8x", peer >= 8 * ours


def waiting() -> Iterator[Row]:
    for command in ("--help", "list"):
        seconds = np.median([run(command)[0] for _ in range(5)])
        yield f"`arena {command}`", f"{seconds:.2f} s", "0.5 s", seconds < 0.5
    for command in ("league connect4", "match flappy es-agent"):
        with tempfile.TemporaryDirectory() as cache:
            for when, limit in (("the first time", 60), ("afterwards", 10)):
                seconds = run(*command.split(), ARENA_CACHE=cache)[0]
                yield (
                    f"`arena {command}`, {when}",
                    f"{seconds:.1f} s",
                    f"{limit} s",
                    seconds < limit,
                )


if __name__ == "__main__":
    sys.exit(report(random_games(), simulations(), waiting()))
