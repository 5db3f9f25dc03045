"""Trains `ga-agent`, `cns-agent` and `q-table` from scratch with default options, and tests them.

Usage: python benchmarks/evolution.py [cartpole] [flappy] [tictactoe] [table]
A genetic run stops once validation is clear of its target. Scores are on unseen seeds.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

import arena
from targets import Row, chosen, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from every_reply import table_results

LEARNERS, SEEDS = ("ga-agent", "cns-agent"), (1, 2, 3)


def train(game: str, learner: str, **settings: Any) -> tuple[arena.Trained, str]:
    """The model, and what it cost."""
    before = time.process_time()
    model = arena.train(game, learner, **settings)
    wall, processor = model.info.curve[-1].seconds, time.process_time() - before
    return model, f"in {wall:.0f} s ({processor:.0f} s of CPU)"


def mean_scores(game: str, seconds: int, target: int, stop_at: int) -> Iterator[Row]:
    for learner in LEARNERS:
        for seed in SEEDS:
            model, cost = train(game, learner, time=seconds, target=stop_at, seed=seed)
            mean = arena.match(game, model, games=100).standings[0].mean_score
            wanted = f"{target} in {seconds} s"
            yield f"`{learner}`, {game}, seed {seed}", f"{mean:.0f} {cost}", wanted, mean >= target
    arrays = load_file(model.path)
    genome, network = arrays["genome.0"].size, arrays["weights"].size
    what = "`cns-agent`: numbers in that genome, of weights"
    yield what, f"{genome} of {network}", "a tenth", 10 * genome <= network


def cartpole() -> Iterator[Row]:
    yield from mean_scores("gym:CartPole-v1", seconds=60, target=475, stop_at=500)


def flappy() -> Iterator[Row]:
    yield from mean_scores("flappy:pipe_gap=125", seconds=120, target=100, stop_at=200)


def tictactoe() -> Iterator[Row]:
    for learner in LEARNERS:
        model, cost = train("tictactoe", learner, time=120, target=0.8, seed=SEEDS[0])
        result = arena.match("tictactoe", model, "random", games=10_000)
        won = result.pairings[0].wins / result.games
        what = f"`{learner}`, co-evolved at tictactoe: wins against `random`"
        yield what, f"{won:.1%} {cost}", "80% in 120 s", won >= 0.8


def table() -> Iterator[Row]:
    model, cost = train("tictactoe", "q-table", time=30, seed=SEEDS[0])
    for seat, name in enumerate(("first", "second")):
        losses = (table_results(model, seat) < 0).sum()
        what = f"`q-table`, tictactoe, {name} seat: sequences of replies that beat it"
        yield what, f"{losses} {cost}", "0 in 30 s", losses == 0


if __name__ == "__main__":
    sys.exit(report(*chosen([cartpole, flappy, tictactoe, table])))
