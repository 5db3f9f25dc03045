"""Times `arena report` on a league of 40 agents and 100,000 games, and weighs the page.

Usage: python benchmarks/report_size.py [--out FILE.html]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import arena
from targets import Row, report

# Cheap agents of many strengths. Their 780 pairings of 130 games come to 101,400.
AGENTS = [
    *(f"alphabeta:nodes={nodes}" for nodes in (8, 30, 60, 120)),
    *(f"mcts:{simulations}" for simulations in range(2, 34)),
    *("random", "random-static", "random", "random-static"),
]
GAMES = 130
MOST_SECONDS, MOST_MEGABYTES = 15, 10


def large_league(out: Path) -> Iterator[Row]:
    result = arena.league("connect4", AGENTS, games=GAMES, seed=1)
    what = f"Report of {len(result.standings)} agents and {result.games:,} games"
    before, started = os.times(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "arena", "report", "--out", str(out)], check=True)
    seconds, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    measured = f"{seconds:.1f} s ({cpu:.1f} s of CPU)"
    yield f"{what}: time", measured, f"under {MOST_SECONDS} s", seconds < MOST_SECONDS
    size = out.stat().st_size / 1e6
    yield f"{what}: size", f"{size:.1f} MB", f"under {MOST_MEGABYTES} MB", size < MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the page, to look at it")
    with tempfile.TemporaryDirectory() as folder:
        return report(large_league(parser.parse_args().out or Path(folder, "league.html")))


if __name__ == "__main__":
    sys.exit(main())
