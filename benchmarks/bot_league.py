"""Times whole commands between trivial bot files, beside the same commands in the first release.

Usage: python benchmarks/bot_league.py RELEASE [SECTION...], where RELEASE is a checkout of 43907f3.
Linux only.
"""

import json
import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot_moves import one_core
from targets import Row, chosen, report
from waiting import TODAY, Timing, compared, run, scratch

BOTS, GAMES, JOBS = 40, 20, 2
TRIES = 9
SOURCE = "def choose(turn):\n    return turn.legal[turn.rng.integers(len(turn.legal))]\n"


def write_bots(folder: Path, count: int) -> list[Path]:
    folder.mkdir(exist_ok=True)
    files = [folder / f"bot{number:02}.py" for number in range(count)]
    for file in files:
        file.write_text(SOURCE)
    return files


def play(folder: Path, bots: int, games: int) -> dict[str, Any]:
    """A league, stored in the data folder that is in use."""
    return json.loads(_league(TODAY, Path(os.environ["ARENA_HOME"]), folder, bots, games).output)


def _league(checkout: Path, home: Path, folder: Path, bots: int, games: int) -> Timing:
    write_bots(entries := folder / f"{bots}-bots", bots)
    flags = f"--games={games}", f"--jobs={JOBS}", "--json"
    return run(checkout, home, "league", "connect4", entries, *flags)


def league() -> Iterator[Row]:
    timings, games = [], []
    for checkout, home in ((TODAY, scratch("today")), (RELEASE, scratch("release"))):
        _league(checkout, home, scratch(""), 2, GAMES)  # Compiling happens once on a machine.
        timings.append(_league(checkout, home, scratch(""), BOTS, GAMES))
        lines = map(json.loads, run(checkout, home, "export").output.splitlines())
        games.append(sorted((each["players"], each["actions"], each["ending"]) for each in lines))
    yield compared(f"{BOTS} bot files, {len(games[0]):,} games, {JOBS} jobs", *timings, 1 / 3)
    alike = games[0] == games[1]
    yield "Those games, beside the release's", "the same" if alike else "differ", "the same", alike


def two_games() -> Iterator[Row]:
    command = "match", "connect4", *write_bots(scratch("pair"), 2), "--games=2"
    timings: dict[Path, list[Timing]] = {TODAY: [], RELEASE: []}
    with one_core():
        for _ in range(1 + TRIES):
            for number, checkout in enumerate(timings):
                timings[checkout].append(run(checkout, scratch(f"pair-{number}"), *command))
    medians = (
        Timing(statistics.median(each.seconds for each in tries[1:]), "")
        for tries in timings.values()
    )
    yield compared("Two games between two bot files, on one core", *medians, 0.5)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1], "arena").is_dir():
        sys.exit(__doc__)
    RELEASE = Path(sys.argv.pop(1)).resolve()
    sys.exit(report(*chosen([two_games, league])))
