"""Times `ddqn` with two actors against the plain learner, on a slow game in plain Python.

Usage: python benchmarks/actors.py [speed] [learning]
`speed` takes about two minutes, and needs two idle cores. Its times include the start of the
actors, and validation. `learning` has a budget of steps, so it repeats on a busy machine too.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import arena
from targets import Row, chosen, report
from trials import mean_score

GAME = str(Path(__file__).with_name("puck.py"))
PLAIN, APE_X = "ddqn:gamma=0.9", "ddqn:gamma=0.9,actors=2"
SEEDS, SECONDS, STEPS = (1, 2, 3), 30, 12_000


def speed() -> Iterator[Row]:
    arena.train(GAME, f"{APE_X},warm_up=1", steps=1)  # So that neither is timed compiling.
    plain = arena.train(GAME, PLAIN, time=SECONDS, seed=SEEDS[0])
    yield "plain, seed 1", f"{_pace(plain):,.0f} steps/s, score {_score(plain):.1f}", "", True
    for seed in SEEDS:
        model = arena.train(GAME, APE_X, time=SECONDS, seed=seed)
        ratio = _pace(model) / _pace(plain)
        measured = f"{_pace(model):,.0f} steps/s ({ratio:.2f}x), score {_score(model):.1f}"
        yield f"two actors, seed {seed}", measured, "1.5x", ratio >= 1.5


def learning() -> Iterator[Row]:
    low, high = _score("random"), _score(arena.train(GAME, PLAIN, steps=STEPS, seed=SEEDS[0]))
    for seed in SEEDS:
        score = _score(arena.train(GAME, APE_X, steps=STEPS, seed=seed))
        share = (score - low) / (high - low)
        what = f"two actors, seed {seed}: from `random` ({low:.1f}) to plain ({high:.1f})"
        yield what, f"{share:.0%} ({score:.1f})", f"90% in {STEPS:,} steps", share >= 0.9


def _pace(model: arena.Trained) -> float:
    last = model.info.curve[-1]
    return last.steps / last.seconds


def _score(agent: arena.Trained | str) -> float:
    return mean_score(GAME, agent, episodes=50)


if __name__ == "__main__":
    sys.exit(report(*chosen([speed, learning])))
