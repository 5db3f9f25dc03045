"""Times a class-sized league of trivial bot files, which measures what isolation costs.

Usage: python benchmarks/bot_league.py [--bots N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from targets import Row, report

BOTS, GAMES, JOBS = 40, 20, 2
TARGET_SECONDS = 90.0
SOURCE = "def choose(turn):\n    return turn.legal[turn.rng.integers(len(turn.legal))]\n"


def play(folder: Path, bots: int, games: int) -> dict[str, Any]:
    entries = folder / f"{bots}-bots"
    entries.mkdir(exist_ok=True)
    for number in range(bots):
        (entries / f"bot{number:02}.py").write_text(SOURCE)
    command = ["league", "connect4", entries.name, f"--games={games}", f"--jobs={JOBS}", "--json"]
    output = subprocess.check_output([sys.executable, "-m", "arena", *command], cwd=folder)
    return json.loads(output)


def league(bots: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        play(Path(folder), bots=2, games=2)  # Compiling happens once on a machine, so not below.
        started = time.perf_counter()
        result = play(Path(folder), bots, GAMES)
        seconds = time.perf_counter() - started
    games, planned = result["games"], bots * (bots - 1) // 2 * GAMES
    forfeits = sum(standing["forfeits"] for standing in result["standings"])
    what = f"{bots} bot files, {games:,} games, {JOBS} jobs"
    met = seconds < TARGET_SECONDS and forfeits == 0 and games == planned
    wanted = f"under {TARGET_SECONDS:g} s for {BOTS}, with no forfeit"
    yield what, f"{seconds:.1f} s, {forfeits} forfeits", wanted, met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=BOTS, help="fewer, for a quick look")
    sys.exit(report(league(parser.parse_args().bots)))
