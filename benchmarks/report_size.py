"""Times `arena report` on Connect Four leagues of 40, weighs each page and counts its games.

Usage: python benchmarks/report_size.py [class-of-bots] [large-league] [--out FILE.html]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import arena
import bot_league
from targets import Row, report

# Cheap agents of many strengths. Their 780 pairings of 130 games come to 101,400.
AGENTS = [
    *(f"alphabeta:nodes={nodes}" for nodes in (8, 30, 60, 120)),
    *(f"mcts:{simulations}" for simulations in range(2, 34)),
    *("random", "random-static", "random", "random-static"),
]
GAMES = 130
CLASS_SECONDS, LEAGUE_SECONDS, MOST_MEGABYTES = 30, 15, 10


def class_of_bots(out: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        games = bot_league.play(Path(folder), bot_league.BOTS, bot_league.GAMES)["games"]
        what = f"{bot_league.BOTS} bot files, {games:,} games"
        yield from measure(f"{what}, public page", games, CLASS_SECONDS, out, "--public")
        yield from measure(what, games, CLASS_SECONDS, out)


def large_league(out: Path) -> Iterator[Row]:
    result = arena.league("connect4", AGENTS, games=GAMES, seed=1)
    what = f"{len(AGENTS)} agents, {result.games:,} games"
    yield from measure(what, result.games, LEAGUE_SECONDS, out)


def measure(what: str, games: int, most_seconds: int, out: Path, *flags: str) -> Iterator[Row]:
    before, started = os.times(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "arena", "report", "--out", str(out), *flags], check=True)
    seconds, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    measured = f"{seconds:.1f} s ({cpu:.1f} s of CPU)"
    yield f"{what}: time", measured, f"under {most_seconds} s", seconds < most_seconds
    size = out.stat().st_size / 1e6
    yield f"{what}: size", f"{size:.1f} MB", f"under {MOST_MEGABYTES} MB", size < MOST_MEGABYTES
    held = games_held(out)
    yield f"{what}: games that can be watched", f"{held:,}", "all", held == games


def games_held(page: Path) -> int:
    data = json.loads(re.findall(r'<script id="data"[^>]*>(.*?)</', page.read_text("utf-8"))[0])
    return len({slot for listing in data["listings"] for slot in listing["slots"]} - {None})


def main() -> int:
    sections = {"class-of-bots": class_of_bots, "large-league": large_league}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; by default both")
    parser.add_argument("--out", type=Path, help="keep the last page, to look at it")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"there is no section {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        out = arguments.out or Path(folder, "league.html")
        return report(*(sections[name](out) for name in arguments.sections or sections))


if __name__ == "__main__":
    sys.exit(main())
