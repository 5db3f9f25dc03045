"""Trains the Q-learners from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/q_learners.py [cartpole] [lander] [flappy] [zelda] [minecraft]
Each run stops once validation is clear of its target. `lander` needs Box2D.
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, chosen, report


def standing(game: str, agent: arena.Trained | str, episodes: int):
    return arena.match(game, agent, games=episodes).standings[0]


def seconds(model: arena.Trained) -> str:
    return f"{model.info.curve[-1].seconds:.0f} s"


def cartpole() -> Iterator[Row]:
    game = "gym:CartPole-v1"
    models = [arena.train(game, "ddqn", time="20s", target=500, seed=seed) for seed in range(1, 6)]
    means = [standing(game, model, 100).mean_score for model in models]
    measured = ", ".join(f"{a:.0f} in {seconds(b)}" for a, b in zip(means, models, strict=True))
    yield "`ddqn`, CartPole, seeds 1 to 5", measured, "475 each in 20 s", min(means) >= 475


def mean_row(game: str, minutes: int, target: float, stop_at: float) -> Row:
    model = arena.train(game, "ddqn", time=60 * minutes, target=stop_at, seed=1)
    mean = standing(game, model, 100).mean_score
    wanted = f"{target} in {minutes} min"
    return f"`ddqn`, {game}", f"{mean:.0f} in {seconds(model)}", wanted, mean >= target


def lander() -> Iterator[Row]:
    yield mean_row("gym:LunarLander-v3", minutes=5, target=200, stop_at=235)


def flappy() -> Iterator[Row]:
    yield mean_row("flappy", minutes=5, target=100, stop_at=200)


def zelda() -> Iterator[Row]:
    # Kills score too, so it takes a high score to be sure of the wins.
    model = arena.train("zelda", "ddqn", time="15m", target=12.5, seed=1)
    won = standing("zelda", model, 1000).stats["won"]
    yield "`ddqn`, zelda: wins", f"{won:.1%} in {seconds(model)}", "70% in 15 min", won >= 0.7


def minecraft() -> Iterator[Row]:
    low, high = (standing("minecraft", agent, 300).mean_score for agent in ("random", "scripted"))
    stop_at = low + 0.8 * (high - low)
    model = arena.train("minecraft", "cnn-player", time="15m", target=stop_at, seed=1)
    mean = standing("minecraft", model, 300).mean_score
    share = (mean - low) / (high - low)
    what = f"`cnn-player`, minecraft: from `random` ({low:.2f}) to `scripted` ({high:.2f})"
    yield what, f"{share:.0%} ({mean:.2f}) in {seconds(model)}", "75% in 15 min", share >= 0.75


if __name__ == "__main__":
    sys.exit(report(*chosen([cartpole, lander, flappy, zelda, minecraft])))
