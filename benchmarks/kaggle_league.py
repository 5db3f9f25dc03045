"""Measures `kaggle`: a league's speed beside a plain `env.run` loop, and its memory over time.

Usage: python benchmarks/kaggle_league.py speed|memory|orbit-wars [--games N] [--python PATH]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from targets import Row, report

PYTHON = Path(__file__).parents[1] / ".venv/kaggle/bin/python"
GAMES, JOBS, SEATS = 1000, 2, 4
LEAST_RATIO, MOST_GROWTH = 1.5, 1.1

# It has no chance, so that both sides play the very same games. Each copy has its own tie-break.
GOOSE = """
WAYS = {"NORTH": (-1, 0), "EAST": (0, 1), "SOUTH": (1, 0), "WEST": (0, -1)}
last = None


def agent(obs, config):
    global last
    rows, columns = config.rows, config.columns
    head = obs.geese[obs.index][0]
    taken = {cell for goose in obs.geese for cell in goose} | {last}

    def cost(way):
        row, column = (head // columns + WAYS[way][0]) % rows, (head + WAYS[way][1]) % columns
        food = [abs(row - cell // columns) + abs(column - cell % columns) for cell in obs.food]
        rivals = [goose[0] for goose in obs.geese if goose and goose[0] != head]
        near = any(abs(row - c // columns) + abs(column - c % columns) == 1 for c in rivals)
        return row * columns + column in taken, near, min(food), (ord(way[0]) * TIE) % 11

    way = min(WAYS, key=cost)
    last = head
    return way
"""
PLAIN_LOOP = """
import json, random, sys
from kaggle_environments import make

scores = []
for seed, files in json.load(sys.stdin):
    random.seed(seed)
    scores.append([seat.reward for seat in make("hungry_geese").run(files)[-1]])
print(json.dumps(scores))
"""
# A game of orbit_wars takes several seconds. This has its 18 MB of states, without its arithmetic.
BULKY = """
import importlib.util, random

def interpreter(state, env):
    for agent in state:
        agent.observation.bulk = random.randbytes(1000).hex() * 112
        agent.reward = random.randrange(100)
    return state

if importlib.util.find_spec("kaggle_environments"):
    import kaggle_environments

    kaggle_environments.register("bulky", {
        "specification": {"agents": [4], "configuration": {"episodeSteps": 21}},
        "interpreter": interpreter,
        "renderer": lambda: "",
        "html_renderer": lambda: "",
        "agents": {"idle": lambda: 0},
    })
"""


def arena(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "arena", *arguments]


def exported() -> Iterator[dict[str, Any]]:
    return map(json.loads, subprocess.check_output(arena("export")).splitlines())


def speed(python: Path, games: int) -> Iterator[Row]:
    """Both times are of whole commands, with their start-up."""
    with tempfile.TemporaryDirectory() as folder:
        bots = [f"goose{tie}.py" for tie in range(1, SEATS + 1)]
        for tie, bot in enumerate(bots, 1):
            Path(folder, bot).write_text(f"TIE = {tie}{GOOSE}")
        league = arena("league", f"kaggle:hungry_geese,python='{python}'", *bots, f"--jobs={JOBS}")
        subprocess.check_output([*league, "--games=4"], cwd=folder)  # Compiles, once on a machine.
        started = time.perf_counter()
        subprocess.check_output([*league, f"--games={games}"], cwd=folder)
        ours = time.perf_counter() - started
        lines = list(exported())
        plan = [[line["seed"] % 2**31, [f"{p}.py" for p in line["players"]]] for line in lines]
        started = time.perf_counter()
        printed = subprocess.check_output(
            [python, "-c", PLAIN_LOOP], input=json.dumps(plan), text=True, cwd=folder
        )
        theirs = time.perf_counter() - started
    count, steps = len(lines), statistics.mean(line["stats"]["steps"] for line in lines)
    rates = f"{count / ours:.1f} games a second, against {count / theirs:.1f}: {theirs / ours:.2f}x"
    what = f"hungry_geese, {count:,} games of {steps:.0f} steps, {JOBS} jobs, against `env.run`"
    yield what, rates, f"{LEAST_RATIO}x", theirs / ours >= LEAST_RATIO
    rewards = json.loads(printed.splitlines()[-1])
    same = sum(line["scores"] == each for line, each in zip(lines, rewards, strict=True))
    yield "Games with the rewards of `env.run`", f"{same:,}", "all", same == count


def memory(python: Path, games: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(BULKY)
        os.environ["PYTHONPATH"] = folder
        yield from growth("bulky", ["idle"] * SEATS, python, games)


def orbit_wars(python: Path, games: int) -> Iterator[Row]:
    return growth("orbit_wars", ["starter", "starter", "random", "random"], python, games)


def growth(name: str, bots: list[str], python: Path, games: int) -> Iterator[Row]:
    """The first tenth of the run is left out, as processes are still starting."""
    command = arena("match", f"kaggle:{name},python='{python}'", *bots, f"--games={games}")
    patient = ["--move-time=10m", "--load-time=10m"]  # A forfeit would shorten a game.
    run = psutil.Popen([*command, *patient, f"--jobs={JOBS}"], stdout=subprocess.DEVNULL)
    samples = []
    while run.poll() is None:
        with suppress(psutil.Error):
            family = [run, *run.children(recursive=True)]
            samples.append(sum(each.memory_info().rss for each in family) / 2**20)
        time.sleep(0.5)
    played = sum(not line.get("forfeits") for line in exported())
    kept = samples[len(samples) // 10 :]
    third = len(kept) // 3
    early, late = statistics.median(kept[:third]), statistics.median(kept[-third:])
    what = f"Resident memory of arena and all its children, over {played:,} games of {name}"
    figures = f"{early:,.0f} MB early and {late:,.0f} MB late; at most {max(samples):,.0f} MB"
    met = late <= early * MOST_GROWTH and played >= games
    yield what, figures, f"growth under {MOST_GROWTH - 1:.0%}", met
    stored = sum(file.stat().st_size for file in Path(os.environ["ARENA_HOME"]).rglob("*.*"))
    yield "Stored for each game", f"{stored / played / 1000:,.1f} KB", "", True


if __name__ == "__main__":
    sections = {"speed": speed, "memory": memory, "orbit-wars": orbit_wars}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=sections)
    parser.add_argument("--games", type=int, default=GAMES, help="fewer, for a quick look")
    parser.add_argument("--python", type=Path, default=PYTHON, help="has kaggle-environments")
    given = parser.parse_args()
    sys.exit(report(sections[given.section](given.python.absolute(), given.games)))
