"""How often the 95% intervals hold the truth, in simulated leagues, and how fast they come.

Usage: python benchmarks/rating_coverage.py [ratings] [means] [speed]
Prints Markdown tables, and exits 1 if a target is missed. The sample is fixed by SEED, LEAGUES
and RUNS. A setting that misses is never run again, since a second try could only flatter it.
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr

from arena import Array
from arena.results.stats.bradley_terry import ELO
from arena.results.stats.clusters import PairTally, RoundPoints
from arena.results.stats.distinct import DistinctCounter
from arena.results.stats.means import MeanScores
from arena.results.stats.ratings import rate

SEED = 0
ROUNDS = (10, 50, 500)
# Agents: leagues simulated for each setting. A large league tests many intervals at once.
LEAGUES = {2: 2000, 4: 1000, 12: 400, 40: 200}
RUNS = 5000  # Simulated for each kind of scores.
SPANS = (40, 400, 1600)  # Elo from the weakest agent to the strongest, evenly spaced.
FLOOR = 0.90
AMPLE = (0.93, 0.97)  # The target at the most rounds, unless the span makes results lopsided.


class Window(NamedTuple):
    """R rounds of P pairings."""

    fingerprints: Array  # (R,)
    pairs: Array  # (P, 2)
    points: Array  # (P, R)
    games: Array  # (P, R)


def fingerprints(rng: Generator, shape: int | tuple[int, int]) -> Array:
    return rng.integers(2**62, size=shape)


def round_robin(agents: int) -> Array:
    return np.transpose(np.triu_indices(agents, k=1))


def one_player(rng: Generator, elo: Array, rounds: int) -> Window:
    """One score per agent and seed. Gumbel noise makes the chance of a higher score logistic."""
    pairs = round_robin(len(elo))
    scores = elo[:, None] / ELO + rng.gumbel(size=(len(elo), rounds))
    points = (scores[pairs[:, 0]] > scores[pairs[:, 1]]).astype(float)
    return Window(fingerprints(rng, rounds), pairs, points, np.full(points.shape, 1))


def two_players(rng: Generator, elo: Array, rounds: int) -> Window:
    """Openings that favour the first seat and suit some agents; 30% draws between equals."""
    pairs = round_robin(len(elo))
    first, second = pairs.T
    expected = expit((elo[first] - elo[second]) / ELO)[:, None]
    half_draws = 0.6 * expected * (1 - expected)
    opening = np.sqrt(0.4) * np.abs(rng.normal(size=rounds))
    form = np.sqrt(0.1) * rng.normal(size=(len(elo), rounds))
    points = np.zeros((len(pairs), rounds))
    for seat in (1, -1):
        # Over both seats luck is uniform, so the expected score is exactly what Elo says.
        chance = np.sqrt(0.4) * rng.normal(size=points.shape)
        luck = ndtr(seat * opening + form[first] - form[second] + chance)
        points += 0.5 * (luck > 1 - expected - half_draws)
        points += 0.5 * (luck > 1 - expected + half_draws)
    return Window(fingerprints(rng, rounds), pairs, points, np.full(points.shape, 2))


def tally(agents: int, windows: Iterable[Window]) -> PairTally:
    first = next(rest := iter(windows))
    total = PairTally(agents, first.pairs, group_size=int(first.games.max()))
    for window in itertools.chain([first], rest):
        pairs, rounds = np.indices(window.points.shape, sparse=True)
        total.add(window.fingerprints, [RoundPoints(pairs, rounds, window.points, window.games)])
    return total


def rating_coverage(
    play: Callable[..., Window],
    agents: int,
    rounds: int,
    span: int,
    rng: Generator,
    leagues: int,
) -> tuple[float, float]:
    """The share of intervals that hold the truth: for ratings, and for differences."""
    elo = np.linspace(-span / 2, span / 2, agents)
    ratings_held, differences_held = [], []
    for _ in range(leagues):
        window = play(rng, elo, rounds)
        table = rate(tally(agents, [window]))
        ratings_held.extend((table.low <= elo) & (elo <= table.high))
        # Pairs from a shuffled field: neighbours and distant agents alike.
        for i, j in rng.permutation(agents)[: agents // 2 * 2].reshape(-1, 2):
            low, high = table.difference(i, j)
            differences_held.append(low <= elo[i] - elo[j] <= high)
    return np.mean(ratings_held), np.mean(differences_held)


def judge(shares: Any, least: float, most: float) -> tuple[str, bool]:
    """A table cell, and whether it is on target."""
    shares = np.atleast_1d(shares)
    good = all(least <= share <= most for share in shares)
    return " / ".join(f"{100 * share:.1f}" for share in shares) + flag(good), good


def report_ratings(rng: Generator) -> bool:
    print("Coverage of ratings / of differences, in percent\n")
    print("| Players | Agents | Span (Elo) |", " | ".join(f"{n} rounds" for n in ROUNDS), "|")
    print("|---" * (3 + len(ROUNDS)) + "|")
    met = True
    for (players, play), (agents, leagues), span in itertools.product(
        enumerate((one_player, two_players), start=1), LEAGUES.items(), SPANS
    ):
        cells = []
        for rounds in ROUNDS:
            shares = rating_coverage(play, agents, rounds, span, rng, leagues)
            least, most = AMPLE if rounds == max(ROUNDS) and span < max(SPANS) else (FLOOR, 1)
            cell, good = judge(shares, least, most)
            cells.append(cell)
            met &= good
        print(f"| {players} | {agents} | {span} |", " | ".join(cells), "|", flush=True)
    return met


def hands(rng: Generator, shape: tuple[int, int]) -> Array:
    """Like poker: most hands win or lose an ante, and a few win a large pot."""
    return rng.choice([-3.0, -1.0, 1.0, 13.0], shape, p=[0.1, 0.45, 0.4, 0.05])


SCORES = {  # Name: (sampler, true mean)
    "normal": (lambda rng, shape: rng.normal(size=shape), 0),
    "exponential": (lambda rng, shape: rng.exponential(size=shape), 1),
    "lognormal": (lambda rng, shape: rng.lognormal(size=shape), np.exp(0.5)),
    "wins 95%": (lambda rng, shape: np.where(rng.random(shape) < 0.95, 1.0, -1.0), 0.9),
    "poker": (hands, 0.3),
}


def mean_coverage(
    sample: Callable[..., Array], truth: float, rounds: int, rng: Generator
) -> tuple[float, float, float]:
    """For one agent's mean; for its lead over an equal agent; and over one that scores its loss."""
    held = []
    for _ in range(RUNS):
        own, other = sample(rng, (2, rounds))
        means = MeanScores(3)
        means.add(fingerprints(rng, rounds), np.array([own, other, -own]), np.ones((3, rounds)))
        _, low, high = means.intervals(own.min(), own.max())
        equal = means.difference(0, 1, min(own.min(), other.min()), max(own.max(), other.max()))
        opposed = means.difference(0, 2, -np.abs(own).max(), np.abs(own).max())
        ends = np.array([(low[0], high[0]), equal, opposed])
        truths = truth, 0, 2 * truth
        held.append((ends[:, 0] <= truths) & (truths <= ends[:, 1]))
    return tuple(np.mean(held, axis=0))


def report_means(rng: Generator) -> bool:
    print("\nCoverage of mean scores / of leads over an equal / over an opposite, in percent\n")
    print("| Scores |", " | ".join(f"{n} rounds" for n in ROUNDS), "|")
    print("|---" * (1 + len(ROUNDS)) + "|")
    met = True
    for name, (sample, truth) in SCORES.items():
        shares = (mean_coverage(sample, truth, rounds, rng) for rounds in ROUNDS)
        cells, good = zip(*(judge(each, FLOOR, 1) for each in shares), strict=True)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
        met &= all(good)
    return met


def report_speed(rng: Generator) -> bool:
    league = two_players(rng, np.linspace(-400, 400, 100), 100)
    duel = two_players(rng, np.array([50.0, -50.0]), 4096)
    prints = fingerprints(rng, (2442, 4096))
    windows = [Window(row, duel.pairs, duel.points, duel.games) for row in prints[:1221]]

    def count() -> None:
        counter = DistinctCounter()
        for row in prints:
            counter.add(row)
        counter.count()

    jobs = {
        "Rate 100 agents, 100 rounds": lambda: rate(tally(100, [league])),
        "Rate 2 agents, 5 million rounds": lambda: rate(tally(2, windows)),
        "Count 10 million distinct games": count,
    }
    print("\n| Job | CPU seconds |\n|---|---|")
    met = True
    for name, job in jobs.items():
        start = time.process_time()
        job()
        seconds = time.process_time() - start
        print(f"| {name} | {seconds:.2f}{flag(seconds < 1)} |")
        met &= seconds < 1
    return met


def flag(good: bool) -> str:
    return "" if good else " **missed**"


if __name__ == "__main__":
    reports = {"ratings": report_ratings, "means": report_means, "speed": report_speed}
    if unknown := set(sys.argv[1:]) - set(reports):
        sys.exit(f"there is no section {min(unknown)}; choose from {', '.join(reports)}")
    met = [reports[name](np.random.default_rng(SEED)) for name in sys.argv[1:] or reports]
    sys.exit(0 if all(met) else 1)
