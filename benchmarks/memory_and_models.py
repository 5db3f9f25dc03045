"""Trains `drqn`, `world-model` and `cnn-player` on an autoencoder from scratch with default
options, and scores them on unseen seeds.

Usage: python benchmarks/memory_and_models.py [corridor] [world-model] [autoencoder]
Each run stops once validation is clear of its target.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import arena
from targets import Row, report

CORRIDOR = str(Path(__file__).with_name("corridor.py"))
EPISODES = 500


def mean_score(game: str, agent: arena.Trained | str) -> float:
    return arena.match(game, agent, games=EPISODES, jobs=1).standings[0].mean_score


def train(game: str, learner: str, budget: str, stop_at: float, seed: int) -> tuple[float, str]:
    """The model's mean score, and what training it took."""
    before = time.process_time()
    model = arena.train(game, learner, time=budget, target=stop_at, seed=seed)
    cpu, last = time.process_time() - before, model.info.curve[-1]
    cost = f"{last.seconds:.0f} s ({cpu:.0f} s of CPU, {last.steps:,} steps)"
    return mean_score(game, model), cost


def corridor() -> Iterator[Row]:
    for seed in range(1, 4):
        mean, cost = train(CORRIDOR, "drqn", "60s", stop_at=1, seed=seed)
        what = f"`drqn`, corridor, seed {seed}: right doors"
        yield what, f"{mean:.1%} in {cost}", "95% in 60 s", mean >= 0.95
    mean, cost = train(CORRIDOR, "ddqn", "60s", stop_at=1, seed=1)
    yield "`ddqn`, the same", f"{mean:.1%} in {cost}", "no better than a guess, 25%", mean < 0.35


def minecraft(learner: str) -> Iterator[Row]:
    low, high = (mean_score("minecraft", agent) for agent in ("random", "scripted"))
    mean, cost = train("minecraft", learner, "20m", stop_at=low + 0.56 * (high - low), seed=1)
    share = (mean - low) / (high - low)
    what = f"`{learner}`, minecraft: from `random` ({low:.2f}) to `scripted` ({high:.2f})"
    yield what, f"{share:.0%} ({mean:.2f}) in {cost}", "50% in 20 min", share >= 0.5


SECTIONS = {
    "corridor": corridor,
    "world-model": lambda: minecraft("world-model"),
    "autoencoder": lambda: minecraft("cnn-player:encoder=autoencoder"),
}

if __name__ == "__main__":
    sys.exit(report(*(SECTIONS[name]() for name in sys.argv[1:] or SECTIONS)))
