"""Trains by self-play in four-seat snakes and in pursuit, and compares each model with `random`.

Usage: python benchmarks/many_seats.py [snakes] [pursuit]
Each run is stopped halfway and resumed. A budget of steps gives the same figures every time.
"""

import sys
import time
from collections.abc import Iterator

import arena
from targets import Row, chosen, report
from trials import mean_score

GAMES = 1000


def train_in_halves(game: str, learner: str, steps: int) -> tuple[arena.Trained, str]:
    before = time.process_time()
    half = arena.train(game, learner, steps=steps // 2, seed=1, jobs=1)
    model = arena.train(game, half, steps=steps // 2, resume=True, jobs=1)
    return model, f"`{learner}`, {steps:,} steps ({time.process_time() - before:.0f} s of CPU)"


def snakes() -> Iterator[Row]:
    for learner, steps in {"ddqn": 60_000, "rl-mlp": 300_000, "es-agent": 2_000_000}.items():
        model, what = train_in_halves("snakes", learner, steps)
        arena.match("snakes", [model, "random", "random", "random"], games=GAMES)
        alone_first = [
            line["scores"][line["players"].index(model.model)] == 3 for line in arena.export()
        ]
        share = sum(alone_first) / len(alone_first)
        yield f"{what}: outlives three `random` snakes", f"{share:.1%}", "50%", share >= 0.5


def pursuit() -> Iterator[Row]:
    chance = mean_score("pursuit", "random", GAMES)
    for learner, steps in {"ddqn": 200_000, "es-agent": 16_000_000}.items():
        model, what = train_in_halves("pursuit", learner, steps)
        caught = mean_score("pursuit", model, GAMES)
        target = f"5 times `random`'s {chance:.2f}"
        yield f"{what}: prey caught in pursuit", f"{caught:.2f}", target, caught >= 5 * chance


if __name__ == "__main__":
    sys.exit(report(*chosen([snakes, pursuit])))
