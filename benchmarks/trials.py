"""What the learners' benchmarks share: training with its cost, and scoring on unseen seeds."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import arena
from targets import Row


def train(game: str, learner: str, seed: int = 1, **budget: Any) -> tuple[arena.Trained, str]:
    """The model and its cost. The CPU's time reveals a busy machine, and includes compiling."""
    before = time.process_time()
    model = arena.train(game, learner, seed=seed, **budget)
    cpu, last = time.process_time() - before, model.info.curve[-1]
    return model, f"{last.seconds:.0f} s ({cpu:.0f} s of CPU, {last.steps:,} steps)"


def mean_score(game: str, agent: arena.Trained | str, episodes: int = 100) -> float:
    return arena.match(game, agent, games=episodes).standings[0].mean_score


def score_rows(
    game: str,
    learner: str,
    *,
    seconds: int,
    target: float,
    stop_at: float | None = None,
    seeds: Iterable[int] = (1,),
) -> Iterator[Row]:
    """A mean score for each training seed. A run ends early if validation reaches `stop_at`."""
    for seed in seeds:
        model, cost = train(game, learner, seed, time=seconds, target=stop_at)
        mean, what = mean_score(game, model), f"`{learner}`, {game}, seed {seed}"
        yield what, f"{mean:,.0f} in {cost}", f"{target:,} in {seconds} s", mean >= target


def minecraft_row(
    learner: str, *, minutes: int, target: float, stop_at: float, episodes: int
) -> Row:
    """`target` and `stop_at` are shares of the way from `random`'s score to `scripted`'s."""
    low, high = (mean_score("minecraft", agent, episodes) for agent in ("random", "scripted"))
    model, cost = train(
        "minecraft", learner, time=60 * minutes, target=low + stop_at * (high - low)
    )
    mean = mean_score("minecraft", model, episodes)
    share = (mean - low) / (high - low)
    what = f"`{learner}`, minecraft: from `random` ({low:.2f}) to `scripted` ({high:.2f})"
    wanted = f"{target:.0%} in {minutes} min"
    return what, f"{share:.0%} ({mean:.2f}) in {cost}", wanted, share >= target
