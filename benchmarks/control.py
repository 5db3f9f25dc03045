"""Trains `ddpg` and `td3` from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/control.py [pendulum] [walker]
Each run stops once validation is clear of its target. `walker` needs Box2D.
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, report


def measure(game: str, agent: str, minutes: int, target: int, stop_at: int, seeds: range) -> Row:
    means, figures = [], []
    for seed in seeds:
        model = arena.train(game, agent, time=60 * minutes, target=stop_at, seed=seed)
        means.append(arena.match(game, model, games=100).standings[0].mean_score)
        last = model.info.curve[-1]
        figures.append(f"{means[-1]:.0f} in {last.seconds:.0f} s ({last.steps:,} steps)")
    what = f"`{agent}`, {game}, seeds {seeds[0]} to {seeds[-1]}"
    return what, ", ".join(figures), f"{target} each in {minutes} min", min(means) >= target


def pendulum() -> Iterator[Row]:
    for agent in "ddpg", "td3":
        yield measure("gym:Pendulum-v1", agent, 2, target=-200, stop_at=-170, seeds=range(1, 6))


def walker() -> Iterator[Row]:
    yield measure("gym:BipedalWalker-v3", "td3", 30, target=250, stop_at=285, seeds=range(1, 4))


SECTIONS = {each.__name__: each for each in (pendulum, walker)}

if __name__ == "__main__":
    sys.exit(report(*(SECTIONS[name]() for name in sys.argv[1:] or SECTIONS)))
