"""Times a class-sized league of trivial bot files, which measures what isolation costs.

python benchmarks/bot_league.py
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BOTS, GAMES, JOBS = 40, 20, 2
TARGET_SECONDS = 90.0
SOURCE = "def choose(turn):\n    return turn.legal[turn.rng.integers(len(turn.legal))]\n"


def play(folder: Path, bots: int, games: int) -> dict[str, Any]:
    entries = folder / f"{bots}-bots"
    entries.mkdir(exist_ok=True)
    for number in range(bots):
        (entries / f"bot{number:02}.py").write_text(SOURCE)
    command = ["league", "connect4", entries.name, f"--games={games}", f"--jobs={JOBS}", "--json"]
    output = subprocess.check_output(
        [sys.executable, "-m", "arena", *command],
        cwd=folder,
        env={**os.environ, "ARENA_HOME": str(folder / "home")},
    )
    return json.loads(output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=BOTS, help="fewer, for a quick look")
    bots = parser.parse_args().bots
    with tempfile.TemporaryDirectory() as folder:
        play(Path(folder), bots=2, games=2)  # Compiling happens once on a machine, so not below.
        started = time.perf_counter()
        result = play(Path(folder), bots, GAMES)
        seconds = time.perf_counter() - started
    games, planned = result["games"], bots * (bots - 1) // 2 * GAMES
    forfeits = sum(standing["forfeits"] for standing in result["standings"])
    print(
        f"{bots} bots played {games:,} games in {seconds:.1f} s with {JOBS} jobs: "
        f"{games / seconds:,.0f} games a second, {forfeits} forfeits"
    )
    met = seconds < TARGET_SECONDS and forfeits == 0 and games == planned
    if bots == BOTS:
        print(f"Target: under {TARGET_SECONDS:g} s with no forfeit: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
