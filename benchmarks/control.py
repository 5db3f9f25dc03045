"""Trains `ddpg` and `td3` from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/control.py [pendulum] [walker]
`walker` needs Box2D, and stops once validation is clear of its target. `pendulum` takes all its
time, since lucky starting angles can make a half-trained model's validation look good.
"""

import sys
from collections.abc import Iterator

from targets import Row, chosen, report
from trials import score_rows

SEEDS = range(1, 4)


def pendulum() -> Iterator[Row]:
    for learner in "ddpg", "td3":
        yield from score_rows("gym:Pendulum-v1", learner, seconds=120, target=-200, seeds=SEEDS)


def walker() -> Iterator[Row]:
    game = "gym:BipedalWalker-v3"
    yield from score_rows(game, "td3", seconds=1800, target=250, stop_at=285, seeds=SEEDS)


if __name__ == "__main__":
    sys.exit(report(*chosen([pendulum, walker])))
