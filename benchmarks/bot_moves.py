"""What a bot's move costs in `arena.match`, to a bare round trip of its observation over a pipe.

Usage: python benchmarks/bot_moves.py [SECTION...]. Linux only. With a checkout of another version
on PYTHONPATH, it measures that one.

Every process runs on one core, and all their processor time is counted. A short match's time is
taken off a long one's, which leaves what each further game costs, stored and rated.
"""

import contextlib
import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import arena
from targets import Row, chosen, report

TRIES, TRIPS = 5, 20_000
FEW_GAMES, MANY_GAMES, OPENING_PLIES = 20, 1000, 4
TRIVIAL = "def choose(turn):\n    return turn.legal[0]\n"
ECHO = "import os\nwhile os.read(0, 4096): os.write(1, b'3')"


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """For this process, and those that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def processor_seconds() -> float:
    everyone = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, everyone))


def echo(trips: int) -> float:
    """Nothing but a write and a read on each side."""
    observation, started = np.zeros((2, 6, 7), np.int8), processor_seconds()
    command = [sys.executable, "-S", "-c", ECHO]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        there, back = child.stdin.fileno(), child.stdout.fileno()
        for _ in range(trips):
            os.write(there, observation.tobytes())
            os.read(back, 4096)
    return processor_seconds() - started


def match(games: int, **flags: bool) -> np.ndarray:
    """Its seconds, and the moves that the bots made."""
    bots = [Path(os.environ["ARENA_HOME"], name, "bot.py") for name in ("ann", "bob")]
    for file in bots:
        file.parent.mkdir(exist_ok=True)
        file.write_text(TRIVIAL)
    folders, started = [str(file.parent) for file in bots], processor_seconds()
    arena.match("connect4", *folders, games=games, jobs=1, opening_plies=OPENING_PLIES, **flags)
    seconds, played = processor_seconds() - started, list(arena.export())
    assert all(game["ending"] == "finished" for game in played)
    return np.array([seconds, sum(len(game["actions"]) - OPENING_PLIES for game in played)])


def measure(what: str, most: float, **flags: bool) -> Row:
    tries = []
    with one_core():
        match(FEW_GAMES, **flags)  # This loads the compiled game.
        for _ in range(TRIES):
            seconds, moves = match(MANY_GAMES, **flags) - match(FEW_GAMES, **flags)
            tries.append((seconds / moves, (echo(TRIPS) - echo(0)) / TRIPS))
    move, trip = (statistics.median(column) * 1e6 for column in zip(*tries, strict=True))
    measured = f"{move / trip:.1f}x ({move:.0f} us against {trip:.1f} us)"
    return f"{what}, to a bare round trip", measured, f"{most:g}x at most", move / trip <= most


def plain() -> Iterator[Row]:
    yield measure("A trivial Python bot's move", 4)


def sandbox() -> Iterator[Row]:
    yield measure("A trivial Python bot's move under `--sandbox`", 8, sandbox=True)


if __name__ == "__main__":
    sys.exit(report(*chosen([plain, sandbox])))
