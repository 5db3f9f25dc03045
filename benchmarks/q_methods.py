"""Each method against the plain learner, with the same options, seeds and steps.

Usage: python benchmarks/q_methods.py [hindsight] [curiosity] [consolidation]
Budgets are in steps, so the figures do not depend on the machine's speed.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import arena
from targets import Row, chosen, report

GAMES = Path(__file__).parents[1] / "examples/games"
SEEDS = 1, 2, 3
EPISODES = 500


def _percentages(shares: list[float]) -> str:
    return ", ".join(f"{share:.1%}" for share in shares)


def _finished(game: str, learner: str, steps: int, seed: int) -> float:
    """The share of unseen episodes that end before the step limit, which only the goal can do."""
    model = arena.train(game, learner, steps=steps, seed=seed)
    arena.match(game, model, games=EPISODES, jobs=1)
    return sum(line["ending"] == "finished" for line in arena.export()) / EPISODES


def _goal_rows(title: str, game: str, plain: str, method: str, steps: int) -> Iterator[Row]:
    shares = [_finished(game, f"{plain},{method}", steps, seed) for seed in SEEDS]
    yield f"{title}, `{method}`", _percentages(shares), "90%", min(shares) >= 0.9
    shares = [_finished(game, plain, steps, seed) for seed in SEEDS]
    yield f"{title}, plain", _percentages(shares), "under 90%", max(shares) < 0.9


def hindsight() -> Iterator[Row]:
    game, plain = str(GAMES / "bits.py"), "ddqn:hidden=256,gamma=0.9,n_step=1,device=cpu"
    yield from _goal_rows("20 bits solved", game, plain, "hindsight=0.8", 150_000)


def curiosity() -> Iterator[Row]:
    game, plain = "gym:MountainCar-v0", "ddqn:device=cpu"
    yield from _goal_rows("MountainCar's goal reached", game, plain, "curiosity=5", 60_000)


def _two_tasks(method: str, seed: int) -> tuple[float, float]:
    """The share of its first score that the second model keeps, and its score in the second."""

    def score(game: str, model: arena.Trained) -> float:
        return arena.match(game, model, games=EPISODES, jobs=1).standings[0].mean_score

    first, second = (f"{GAMES / 'catch.py'}:mirrored={flag}" for flag in ("false", "true"))
    options = f"gamma=0.9,epsilon_steps=10000,target_period=25,device=cpu,consolidation={method}"
    old = arena.train(first, f"ddqn:{options}", steps=40_000, seed=seed)
    new = arena.train(second, "ddqn", start_from=old, steps=40_000, seed=seed)
    if (before := score(first, old)) < 0.9:
        sys.exit(
            f"seed {seed} scored only {before:.2f} in the first task, so it has little to keep"
        )
    return score(first, new) / before, score(second, new)


def consolidation() -> Iterator[Row]:
    for method in "ewc", "si", "none":
        kept, learned = map(list, zip(*(_two_tasks(method, seed) for seed in SEEDS), strict=True))
        target, met = (
            ("under 80%", max(kept) < 0.8) if method == "none" else ("80%", min(kept) >= 0.8)
        )
        name = f"`consolidation={method}`"
        yield f"Catch, first score kept, {name}", _percentages(kept), target, met
        yield (
            f"Catch, mirrored balls caught, {name}",
            _percentages(learned),
            "90%",
            min(learned) >= 0.9,
        )


if __name__ == "__main__":
    sys.exit(report(*chosen([hindsight, curiosity, consolidation])))
