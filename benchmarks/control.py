"""Trains `ddpg` and `td3` from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/control.py [pendulum] [walker]
`walker` needs Box2D, and stops once validation is clear of its target. `pendulum` takes all its
time, since lucky starting angles can make a half-trained model's validation look good.
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, report

SEEDS = range(1, 4)


def measure(game: str, agent: str, minutes: int, target: int, stop_at: int | None = None) -> Row:
    means, figures = [], []
    for seed in SEEDS:
        model = arena.train(game, agent, time=60 * minutes, target=stop_at, seed=seed)
        means.append(arena.match(game, model, games=100).standings[0].mean_score)
        last = model.info.curve[-1]
        figures.append(f"{means[-1]:.0f} in {last.seconds:.0f} s ({last.steps:,} steps)")
    what = f"`{agent}`, {game}, seeds {SEEDS[0]} to {SEEDS[-1]}"
    return what, ", ".join(figures), f"{target} each in {minutes} min", min(means) >= target


def pendulum() -> Iterator[Row]:
    for agent in "ddpg", "td3":
        yield measure("gym:Pendulum-v1", agent, minutes=2, target=-200)


def walker() -> Iterator[Row]:
    yield measure("gym:BipedalWalker-v3", "td3", minutes=30, target=250, stop_at=285)


SECTIONS = {each.__name__: each for each in (pendulum, walker)}

if __name__ == "__main__":
    sys.exit(report(*(SECTIONS[name]() for name in sys.argv[1:] or SECTIONS)))
