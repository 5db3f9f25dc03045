"""Trains `ga-agent`, `cns-agent` and `q-table` from scratch with default options, and tests them.

Usage: python benchmarks/evolution.py [cartpole] [flappy] [tictactoe] [table]
A genetic run stops once validation is clear of its target. Scores are on unseen seeds.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import arena
from targets import Row, chosen, report
from trials import score_rows, train

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from every_reply import table_results

LEARNERS, SEEDS = ("ga-agent", "cns-agent"), (1, 2, 3)


def both_learners(game: str, seconds: int, target: int, stop_at: int) -> Iterator[Row]:
    for learner in LEARNERS:
        yield from score_rows(
            game, learner, seconds=seconds, target=target, stop_at=stop_at, seeds=SEEDS
        )
    # A genome's size is fixed from the start.
    arrays = arena.load_model(arena.train(game, "cns-agent", steps=1).path).weights
    genome, network = arrays["genome.0"].size, arrays["weights"].size
    what = "`cns-agent`: numbers in a genome, of weights"
    yield what, f"{genome} of {network}", "a tenth", 10 * genome <= network


def cartpole() -> Iterator[Row]:
    yield from both_learners("gym:CartPole-v1", seconds=60, target=475, stop_at=500)


def flappy() -> Iterator[Row]:
    yield from both_learners("flappy:pipe_gap=125", seconds=120, target=100, stop_at=200)


def tictactoe() -> Iterator[Row]:
    for learner in LEARNERS:
        model, cost = train("tictactoe", learner, time=120, target=0.8)
        result = arena.match("tictactoe", model, "random", games=10_000)
        won = result.pairings[0].wins / result.games
        what = f"`{learner}`, co-evolved at tictactoe: wins against `random`"
        yield what, f"{won:.1%} in {cost}", "80% in 120 s", won >= 0.8


def table() -> Iterator[Row]:
    model, cost = train("tictactoe", "q-table", time=30)
    for seat, name in enumerate(("first", "second")):
        losses = (table_results(model, seat) < 0).sum()
        what = f"`q-table`, tictactoe, {name} seat: sequences of replies that beat it"
        yield what, f"{losses} in {cost}", "0 in 30 s", losses == 0


if __name__ == "__main__":
    sys.exit(report(*chosen([cartpole, flappy, tictactoe, table])))
