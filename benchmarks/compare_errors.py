"""Error rates and lengths of the sequential tests behind `arena compare`, in simulation.

Prints a Markdown table, and exits 1 if a target is missed.
"""

import math
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.special import expit, ndtr

from arena import Array
from arena.results.stats.bradley_terry import ELO
from arena.results.stats.sequential import PairedGamesTest, PairedScoresTest, SequentialTest

RATE = 0.05  # Both alpha and beta.
TRIALS = 2000
# A true error rate of exactly RATE measures above this in one setting of a hundred.
TOLERATED = stats.binom.ppf(0.99, TRIALS, RATE) / TRIALS

Sampler = Callable[[Generator, float, int], Array]
"""Draws so many rounds' results, given the true difference."""
TestType = Callable[[float, float, float], SequentialTest]


def game_pairs(rng: Generator, elo: float, size: int, draws: float, seat: float) -> Array:
    """A's points from both seats. `seat` is the share of luck that the opening decides."""
    expected = expit(elo / ELO)
    half_draws = draws * min(expected, 1 - expected)
    opening = math.sqrt(seat) * rng.normal(size=size)
    luck = ndtr([opening, -opening] + math.sqrt(1 - seat) * rng.normal(size=(2, size)))
    avoids_loss, wins = luck > 1 - expected - half_draws, luck > 1 - expected + half_draws
    return (avoids_loss.sum(axis=0) + wins.sum(axis=0)) / 2


# Each sampler of score differences below has a mean of `effect` standard deviations.


def normal(rng: Generator, effect: float, size: int) -> Array:
    return effect + rng.normal(size=size)


def heavy_tailed(rng: Generator, effect: float, size: int) -> Array:
    """The difference of two lognormal scores."""
    deviation = math.sqrt(2 * math.e * (math.e - 1))
    return effect + (rng.lognormal(size=size) - rng.lognormal(size=size)) / deviation


def mostly_equal(rng: Generator, effect: float, size: int, unequal: float = 0.1) -> Array:
    mean = effect * math.sqrt(unequal / (1 + effect**2))
    chances = [(unequal - mean) / 2, 1 - unequal, (unequal + mean) / 2]
    return rng.choice([-1.0, 0.0, 1.0], size, p=chances)


def skewed(rng: Generator, effect: float, size: int, sign: int) -> Array:
    """One agent's score is exponential and the other's constant."""
    return effect + sign * (rng.exponential(size=size) - 1)


def poker(rng: Generator, effect: float, size: int, sign: int) -> Array:
    """A round of two hands. One agent loses small pots, and makes up for them with large ones."""
    chips, chances = np.array([-3.0, -1.0, 1.0, 13.0]), np.array([0.1, 0.45, 0.4, 0.05])
    chips -= chips @ chances
    rounds = rng.choice(chips, (2, size), p=chances).sum(axis=0)
    return effect + sign * rounds / math.sqrt(2 * chips**2 @ chances)


GAMES = {
    "no draws": partial(game_pairs, draws=0, seat=0),
    "30% draws, uneven openings": partial(game_pairs, draws=0.3, seat=0.5),
    "90% draws": partial(game_pairs, draws=0.9, seat=0),
}
SCORES = {
    "normal": normal,
    "heavy tails": heavy_tailed,
    "only A erratic": partial(skewed, sign=1),
    "only B erratic": partial(skewed, sign=-1),
    "poker, A wins large pots": partial(poker, sign=1),
    "poker, B wins large pots": partial(poker, sign=-1),
}


def fixed_games_rounds(
    rng: Generator, sample: Sampler, margin: float, alpha: float, beta: float
) -> int:
    """Rounds for a fixed test that is told the true variances."""
    deviations = [sample(rng, elo, 200_000).std() for elo in (0, margin)]
    lead = 2 * expit(margin / ELO) - 1
    return math.ceil((stats.norm.isf([alpha, beta]) @ deviations / lead) ** 2)


def fixed_scores_rounds(margin: float, alpha: float, beta: float) -> int:
    """Rounds for a one-sided t-test."""
    rounds = np.arange(2, 1000)
    misses = stats.nct.cdf(stats.t.isf(alpha, rounds - 1), rounds - 1, margin * np.sqrt(rounds))
    return int(rounds[misses <= beta][0])


def simulate(
    rng: Generator,
    test_type: TestType,
    margin: float,
    sample: Sampler,
    truth: float,
    trials: int,
    chunk: int,
) -> tuple[float, float]:
    """The share of tests that say "stronger", and the mean number of rounds that they use."""
    tests = [test_type(margin, RATE, RATE) for _ in range(trials)]
    for test in tests:
        while test.verdict is None:
            test.add(sample(rng, truth, chunk))
    stronger = np.mean([test.verdict == "stronger" for test in tests])
    return stronger, np.mean([test.rounds for test in tests])


def settings(
    rng: Generator,
) -> Iterator[tuple[str, str, TestType, float, Sampler, Callable[..., int]]]:
    for margin in (20, 100):
        for name, sample in GAMES.items():
            fixed = partial(fixed_games_rounds, rng, sample, margin)
            yield name, f"{margin} Elo", PairedGamesTest, margin, sample, fixed
    for margin, scores in ((0.2, SCORES | {"90% equal": mostly_equal}), (0.5, SCORES)):
        for name, sample in scores.items():
            fixed = partial(fixed_scores_rounds, margin)
            test_type = partial(PairedScoresTest, players=2 if name.startswith("poker") else 1)
            yield name, f"{margin} SD", test_type, margin, sample, fixed


def main() -> int:
    rng = np.random.default_rng(0)
    print(
        "| Results | Margin | False stronger | False not stronger "
        "| Rounds if equal | at half the margin | at the margin "
        "| Fixed test at 5% | at the measured rates |"
    )
    print("|---" * 9 + "|")
    met = True
    for name, label, test_type, margin, sample, fixed in settings(rng):
        nominal = fixed(RATE, RATE)
        run = partial(simulate, rng, test_type, margin, sample, chunk=max(nominal, 100))
        false_stronger, if_equal = run(0, TRIALS)
        _, halfway = run(margin / 2, TRIALS // 4)
        power, at_margin = run(margin, TRIALS)
        errors = np.maximum([false_stronger, 1 - power], 1 / TRIALS)
        same_power = fixed(*errors)
        good = errors.max() <= TOLERATED and max(if_equal, at_margin) < same_power
        met &= good
        print(
            f"| {name}{'' if good else ' **missed**'} | {label} | {false_stronger:.1%} "
            f"| {1 - power:.1%} | {if_equal:.0f} | {halfway:.0f} | {at_margin:.0f} "
            f"| {nominal} | {same_power} |",
            flush=True,
        )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
