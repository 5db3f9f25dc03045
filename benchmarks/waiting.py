"""How long whole commands keep a user waiting, beside the same commands in the first release.

Usage: python benchmarks/waiting.py RELEASE [SECTION...], where RELEASE is a checkout of 43907f3.
Linux and macOS only.
"""

import contextlib
import itertools
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.engine.chance import text_key
from targets import Row, chosen, report

TODAY = Path(__file__).resolve().parent.parent
RUNS, ENTRANTS, GAMES = 4000, 400, 10
BLOCK_FIELDS = "first_round, rounds, checksum, notes, results, play_checksum, play, actions"


class Timing(NamedTuple):
    seconds: float
    output: str


def run(checkout: Path, home: Path, *arguments: object, **environment: str) -> Timing:
    """One command of the arena in `checkout`, which keeps its bytecode as an installed one does."""
    path = os.pathsep.join(str(checkout / part) for part in ("", "games", "plugins"))
    home.mkdir(exist_ok=True)
    environment |= {"PYTHONPATH": path, "ARENA_HOME": str(home), "PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "arena", *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=home,
        env=os.environ | environment,
    )
    if done.returncode:
        sys.exit(f"arena {arguments[0]} failed in {checkout}: {done.stderr}")
    return Timing(time.perf_counter() - started, done.stdout)


def compared(what: str, now: Timing, before: Timing, most: float) -> Row:
    share = now.seconds / before.seconds
    measured = f"{share:.2f}x ({now.seconds:.1f} s against {before.seconds:.1f} s)"
    return f"{what}, to the release", measured, f"under {most:.2g}x", share < most


def scratch(name: str) -> Path:
    return Path(os.environ["ARENA_HOME"]) / name


@contextlib.contextmanager
def editing(home: Path) -> Iterator[sqlite3.Connection]:
    """Playing large stores would take minutes, so rows are copied. Format 1 allows that."""
    with contextlib.closing(sqlite3.connect(home / "results.sqlite")) as store, store:
        yield store


def store_matches(home: Path, count: int) -> None:
    """Beside the one called `match`, of which they are copies."""
    run(RELEASE, home, "match", "connect4", "random", "--games", GAMES, "--name", "match")
    with editing(home) as store:
        for number in range(count):
            values = {"name": f"match-{number}", "number": number}
            store.execute(
                "INSERT INTO runs SELECT :name, used + :number, json_set(setup, '$.name', :name) "
                "FROM runs WHERE name = 'match'",
                values,
            )
            store.execute(
                f"INSERT INTO blocks (run, pairing, {BLOCK_FIELDS}) "
                f"SELECT :name, pairing, {BLOCK_FIELDS} FROM blocks WHERE run = 'match'",
                values,
            )


def store_league(home: Path, command: list[object], challenger: str) -> None:
    """A gauntlet is played, and every other pairing gets the games of one of its pairings."""
    run(RELEASE, home, *command, "--gauntlet", challenger)
    with editing(home) as store:
        store.execute("UPDATE runs SET setup = json_set(setup, '$.gauntlet', json('[]'))")
        (setup,) = store.execute("SELECT setup FROM runs").fetchone()
        entrants = json.loads(setup)["entrants"]
        first, *keys = (f"{text_key(e['label'], e['fingerprint']):016x}" for e in entrants)
        draw = random.Random(0).choice
        store.executemany(
            f"INSERT INTO blocks (run, pairing, {BLOCK_FIELDS}) "
            f"SELECT run, ?, {BLOCK_FIELDS} FROM blocks WHERE run = 'large' AND pairing = ?",
            ((f"{a} {b}", f"{first} {draw(keys)}") for a, b in itertools.combinations(keys, 2)),
        )


def listing() -> Iterator[Row]:
    seconds = []
    for count in (RUNS, 4 * RUNS):
        store_matches(home := scratch(f"{count}-runs"), count)
        run(TODAY, home, "remove", "match")  # Any write brings the store to today's format.
        timings = [run(TODAY, home, "list", "runs") for _ in range(3)]
        if timings[0].output.count("connect4") != count:
            sys.exit("runs are missing")
        seconds.append(statistics.median(each.seconds for each in timings))
    few, many = seconds
    yield f"`arena list runs`, {RUNS:,} runs", f"{few:.2f} s", "2 s", few < 2
    yield f"... {4 * RUNS:,} runs, to that", f"{many / few:.1f}x", "4x at most", many <= 4 * few


def standings(timing: Timing) -> list[list[str]]:
    """Without the digits of each rank, which level agents share only since the release."""
    return [line.lstrip("0123456789").split() for line in timing.output.splitlines()[:ENTRANTS]]


def large_league() -> Iterator[Row]:
    """Both must print the same table, too."""
    labels = [f"agent{number:03}" for number in range(ENTRANTS)]
    league = ["league", "connect4", *(f"{label}=random" for label in labels)]
    league += ["--games", GAMES, "--name", "large"]
    old, new = scratch("league-before"), scratch("league-now")
    store_league(old, league, labels[0])
    shutil.copytree(old, new)
    run(TODAY, new, *league)  # With nothing to play, this brings it to today's format.
    run(TODAY, scratch("warm"), "match", "connect4", "random")
    for what, command in ("`arena show`", ["show"]), ("One late entrant", [*league, "late=random"]):
        now, before = run(TODAY, new, *command), run(RELEASE, old, *command)
        if standings(now) != standings(before):
            sys.exit("the tables differ")
        yield compared(f"{what} in a league of {ENTRANTS}", now, before, 0.2)


def first_times() -> Iterator[Row]:
    """With no compiled kernels, and each checkout's own default field."""
    for command in ("league connect4", "match flappy es-agent"):
        timings = []
        for checkout in (TODAY, RELEASE):
            with tempfile.TemporaryDirectory() as home:
                run(checkout, Path(home), "list", "runs")  # Installing would have made bytecode.
                timings.append(run(checkout, Path(home), *command.split(), ARENA_CACHE=home))
        yield compared(f"`arena {command}`, the first time", *timings, 1)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1], "arena").is_dir():
        sys.exit(__doc__)
    RELEASE = Path(sys.argv.pop(1)).resolve()
    sys.exit(report(*chosen([listing, large_league, first_times])))
