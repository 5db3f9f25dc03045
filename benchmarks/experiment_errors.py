"""How often `arena experiment` calls one of some equal learners better.

Each training run draws its model's true score from one of several shapes, and the model's rounds
add luck, of which part is shared by all models.
"""

import itertools
import sys

import numpy as np

from arena.results.stats import across_seeds
from targets import report

EXPERIMENTS, ROUNDS, LUCK = 4000, 30, (0.01, 0.5)
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(-2, 2, n),
    "long-tailed": lambda rng, n: rng.lognormal(size=n),
    "solved or not": lambda rng, n: 2.0 * (rng.random(n) < 0.5),
    "mostly capped": lambda rng, n: np.minimum(0, rng.normal(1, 2, n)),
    "no spread": lambda rng, n: np.zeros(n),
}


def simulate(shape, seeds, learners, luck, experiments, rng):
    """The shares of false calls, and of intervals that hold the true mean."""
    truth = SHAPES[shape](rng, 10**6).mean()
    calls = covered = 0
    for _ in range(experiments):
        shared = rng.normal(size=ROUNDS)
        scores = [
            SHAPES[shape](rng, seeds)[:, None] + luck * (shared + rng.normal(size=(seeds, ROUNDS)))
            for _ in range(learners)
        ]
        pairs = list(itertools.combinations(scores, 2))
        leads = [across_seeds.lead(a, b, len(pairs)) for a, b in pairs]
        calls += any(each.low > 0 or each.high < 0 for each in leads)
        mean = across_seeds.mean(scores[0])
        covered += mean.low <= truth <= mean.high
    return calls / experiments, covered / experiments


def rows():
    rng = np.random.default_rng(1)
    for seeds, learners in [(3, 2), (5, 2), (10, 2), (5, 4)]:
        for shape in SHAPES:
            runs = [simulate(shape, seeds, learners, luck, EXPERIMENTS, rng) for luck in LUCK]
            calls, covered = max(each[0] for each in runs), min(each[1] for each in runs)
            measured = f"{calls:.1%} false calls; the mean's interval covers {covered:.1%}"
            yield f"{learners} learners, {seeds} seeds, {shape}", measured, "5%", calls <= 0.05


if __name__ == "__main__":
    sys.exit(report(rows()))
