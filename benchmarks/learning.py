"""Trains from scratch with default options, and scores on seeds that training never saw.

Usage: python benchmarks/learning.py [wide-gap] [default-gap] [connect4] [starters]
"""

import statistics
import sys
from collections.abc import Iterator

import arena
from targets import Row, chosen, report
from trials import mean_score

SEEDS = range(1, 6)
GAMES = 2000


def flappy_means(game: str, time: str) -> tuple[list[float], str]:
    models = [arena.train(game, "es-agent", time=time, target=1000, seed=seed) for seed in SEEDS]
    means = [mean_score(game, model) for model in models]
    return means, ", ".join(f"{mean:,.0f}" for mean in means)


def wide_gap() -> Iterator[Row]:
    means, measured = flappy_means("flappy:pipe_gap=125", "30s")
    what = "`es-agent`, gap 125, 30 s: pipes for seeds 1 to 5"
    yield what, measured, "900 each", min(means) >= 900


def default_gap() -> Iterator[Row]:
    means, measured = flappy_means("flappy", "2m")
    met = statistics.median(means) >= 500 and min(means) >= 100
    yield "`es-agent`, gap 100, 2 min: the same", measured, "median 500, none under 100", met


def connect4_rows(what: str, agent: arena.Trained | str) -> Iterator[Row]:
    (easy,) = arena.match("connect4", agent, "random", games=GAMES).pairings
    wins = easy.wins / GAMES
    yield f"{what}: wins against `random`", f"{wins:.1%}", "95%", wins >= 0.95
    (hard,) = arena.match("connect4", agent, "mcts:simulations=25", games=GAMES).pairings
    score = (hard.wins + hard.draws / 2) / GAMES
    yield f"{what}: score against `mcts:simulations=25`", f"{score:.1%}", "50%", score >= 0.5


def connect4() -> Iterator[Row]:
    model = arena.train("connect4", "rl-mlp", time="2m", seed=1)
    yield from connect4_rows("`rl-mlp`, 2 min", model)


def starters() -> Iterator[Row]:
    mean = mean_score("flappy", "es-agent", episodes=500)
    yield "The `es-agent` starter: pipes", f"{mean:,.0f}", "900", mean >= 900
    yield from connect4_rows("The `rl-mlp` starter", "rl-mlp")


if __name__ == "__main__":
    sys.exit(report(*chosen([wide_gap, default_gap, connect4, starters])))
