"""Trains the Q-learners from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/q_learners.py [cartpole] [lander] [flappy] [zelda] [minecraft]
Each run stops once validation is clear of its target. `lander` needs Box2D.
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, chosen, report
from trials import minecraft_row, score_rows, train


def cartpole() -> Iterator[Row]:
    game = "gym:CartPole-v1"
    yield from score_rows(game, "ddqn", seconds=20, target=475, stop_at=500, seeds=range(1, 6))


def lander() -> Iterator[Row]:
    yield from score_rows("gym:LunarLander-v3", "ddqn", seconds=300, target=200, stop_at=235)


def flappy() -> Iterator[Row]:
    yield from score_rows("flappy", "ddqn", seconds=300, target=100, stop_at=200)


def zelda() -> Iterator[Row]:
    # Kills score too, so it takes a high score to be sure of the wins.
    model, cost = train("zelda", "ddqn", time="15m", target=12.5)
    won = arena.match("zelda", model, games=1000).standings[0].stats["won"]
    yield "`ddqn`, zelda: wins", f"{won:.1%} in {cost}", "70% in 15 min", won >= 0.7


def minecraft() -> Iterator[Row]:
    yield minecraft_row("cnn-player", minutes=15, target=0.75, stop_at=0.8, episodes=300)


if __name__ == "__main__":
    sys.exit(report(*chosen([cartpole, lander, flappy, zelda, minecraft])))
