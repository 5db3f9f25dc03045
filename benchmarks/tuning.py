"""Tunes a hand-written Flappy bot, a mistuned `mcts`, options that do nothing, and a learner.

Usage: python benchmarks/tuning.py [flappy] [mcts] [nothing] [learner]
Each part gives the same figures every time.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import arena
from targets import Row, chosen, report

SEEDS = (0, 1, 2)
FLAPPY = "flappy:max_pipes=30"
BIRD = """
def choose(turn, height=10.0, speed=8):
    y, falling, _, _, floor = turn.observation[:5]
    return int(floor - y < height and falling > speed)
"""
SEARCHES_FOR_NOTHING = 40


def tuned(*arguments: Any, **flags: Any) -> tuple[arena.Tuned, str]:
    before = time.monotonic()
    result = arena.tune(*arguments, jobs=1, **flags)
    return result, f"{time.monotonic() - before:.0f} s"


def flappy() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (bot := Path(folder, "bird.py")).write_text(BIRD)
        for seed in SEEDS:
            result, cost = tuned(FLAPPY, bot, ["height=0..100", "speed=-9..9"], seed=seed)
            agents = {"tuned": result.agent, "untuned": bot}
            unseen = arena.league(FLAPPY, agents, jobs=1, store=False)
            after, before = (
                next(each.mean_score for each in unseen.standings if each.agent == label)
                for label in agents
            )
            found = f"{result.best}: {after:.1f} pipes of 30, from {before:.1f} ({cost})"
            met = result.verdict == "stronger" and after >= 15
            yield f"Flappy bot, 40 trials, seed {seed}", found, "stronger, and 15 pipes", met


def mcts() -> Iterator[Row]:
    mistuned = "mcts:200,exploration=20"
    for seed in SEEDS:
        result, cost = tuned("connect4", mistuned, "exploration=0.05..20", trials=20, seed=seed)
        agents = f"tuned={result.agent}", mistuned
        unseen = arena.match("connect4", *agents, games=400, jobs=1, store=False)
        own = next(each for each in unseen.standings if each.agent == "tuned")
        found = f"{result.best}: {(own.wins + own.draws / 2) / own.games:.0%} of points ({cost})"
        met = result.verdict == "stronger"
        yield f"`{mistuned}`, 20 trials, seed {seed}", found, "stronger", met


class Salted(arena.Agent):
    """Plays at random. `unused` does nothing, and `salt` changes its games but not its strength."""

    def __init__(self, game: arena.Game, unused: float = 0, salt: int = 0) -> None:
        self.salt = salt

    def act(self, batch: arena.Batch) -> list[int]:
        picks = (arena.derive_key(int(key), self.salt) for key in batch.keys)
        options = map(np.flatnonzero, batch.legal)
        return [legal[pick % len(legal)] for legal, pick in zip(options, picks, strict=True)]


def nothing() -> Iterator[Row]:
    for vary, most in {"unused=0..1": 0, "salt=1..99": 5}.items():
        verdicts = [
            tuned("tictactoe", Salted, vary, trials=10, games=20, margin=50, seed=seed)[0].verdict
            for seed in range(SEARCHES_FOR_NOTHING)
        ]
        false = verdicts.count("stronger")
        # At a true rate of 5%, more than 5 in 40 would happen 1.4% of the time.
        found = f"{false} of {len(verdicts)}"
        yield (
            f"`--vary {vary}`: called stronger",
            found,
            f"at most {most}",
            false <= most,
        )


def learner() -> Iterator[Row]:
    slow = "rl-mlp:learning_rate=1e-6"
    result, cost = tuned("tictactoe", slow, "learning_rate=1e-6..1", steps=20_000, trials=12)
    scores = (np.mean(result.confirmation[key]) for key in ("scores", "untuned_scores"))
    found = "{}: {:.2f}, from {:.2f} ({})".format(result.best, *scores, cost)
    yield f"`{slow}`, tictactoe, 12 trials", found, "stronger", result.verdict == "stronger"


if __name__ == "__main__":
    sys.exit(report(*chosen([flappy, mcts, nothing, learner])))
