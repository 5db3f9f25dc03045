"""Trains `drqn`, `world-model` and `cnn-player` on an autoencoder from scratch with default
options, and scores them on unseen seeds.

Usage: python benchmarks/memory_and_models.py [corridor] [world-model] [autoencoder]
Each run stops once validation is clear of its target.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from targets import Row, chosen, report
from trials import mean_score, minecraft_row, train

CORRIDOR = str(Path(__file__).with_name("corridor.py"))
EPISODES = 500


def right_doors(learner: str, seed: int) -> tuple[float, str]:
    model, cost = train(CORRIDOR, learner, seed, time=60, target=1)
    share = mean_score(CORRIDOR, model, EPISODES)
    return share, f"{share:.1%} in {cost}"


def corridor() -> Iterator[Row]:
    for seed in range(1, 4):
        share, measured = right_doors("drqn", seed)
        yield f"`drqn`, corridor, seed {seed}: right doors", measured, "95% in 60 s", share >= 0.95
    share, measured = right_doors("ddqn", seed=1)
    yield "`ddqn`, the same", measured, "no better than a guess, 25%", share < 0.35


def halfway_in_minecraft(learner: str) -> Row:
    return minecraft_row(learner, minutes=20, target=0.5, stop_at=0.56, episodes=EPISODES)


def world_model() -> Iterator[Row]:
    yield halfway_in_minecraft("world-model")


def autoencoder() -> Iterator[Row]:
    yield halfway_in_minecraft("cnn-player:encoder=autoencoder")


if __name__ == "__main__":
    sys.exit(report(*chosen([corridor, world_model, autoencoder])))
