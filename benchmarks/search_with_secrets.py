"""`mcts`, with its default options, against `random` in games with secrets or many seats.

Usage: python benchmarks/search_with_secrets.py [snakes] [poker] [rps] [hearts]
"""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import arena
from targets import Row, chosen, report

SEED, FIRST_PLACES = 1, 0.7
MANUAL = Path(__file__).parents[1] / "docs/secrets.md"


def played(game: str, seats: int, games: int) -> tuple[arena.Array, arena.Array]:
    """The score of `mcts` and the best of its rivals', each of shape (rounds, its seat)."""
    arena.match(game, ["mcts", *["random"] * (seats - 1)], games=games, seed=SEED, jobs=1)
    rounds: dict[int, arena.Array] = {}
    for line in arena.export():
        seat, scores = line["players"].index("mcts"), line["scores"]
        own = scores.pop(seat)
        rounds.setdefault(line["seed"], np.zeros((2, seats)))[:, seat] = own, max(scores)
    own, rivals = np.stack(list(rounds.values()), axis=1)
    return own, rivals


def interval(by_round: arena.Array) -> tuple[float, float]:
    """The mean, and the margin of its 95% interval."""
    return by_round.mean(), 1.96 * by_round.std(ddof=1) / len(by_round) ** 0.5


def snakes() -> Iterator[Row]:
    own, rivals = played("snakes", 4, 400)
    share, rounds, z = (own > rivals).mean(), len(own), 1.96
    # Wilson's interval, which holds near 100%, with each round as a single trial.
    spread = z * (share * (1 - share) / rounds + (z / rounds / 2) ** 2) ** 0.5
    low = (share + z**2 / rounds / 2 - spread) / (1 + z**2 / rounds)
    what = f"`snakes`, against three: first alone, of {own.size} games"
    yield what, f"{share:.1%}, at least {low:.1%}", f"{FIRST_PLACES:.0%}", low >= FIRST_PLACES


def poker() -> Iterator[Row]:
    own, _ = played("openspiel:leduc_poker", 2, 2000)
    mean, margin = interval(own.mean(axis=1))
    what = f"`openspiel:leduc_poker`: chips a hand, in {own.size:,}"
    yield what, f"{mean:+.2f} ± {margin:.2f}", "above 0", mean > margin


def rps() -> Iterator[Row]:
    """Peeking would gain 1 a throw. Four intervals are tested, so each is allowed 99%."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rps.py")
        file.write_text(re.findall(r"```python\n(# rps.py.*?)```", MANUAL.read_text(), re.S)[0])
        games = {"`openspiel:matrix_rps`": "openspiel:matrix_rps", "`rps.py`": f"{file}:throws=1"}
        for name, game in games.items():
            for seat, scores in enumerate(played(game, 2, 4000)[0].T):
                mean, margin = interval(scores)
                what = f"{name}, seat {seat}: score a throw, in {len(scores):,}"
                yield what, f"{mean:+.3f} ± {margin:.3f}", "0", abs(mean) < margin * 2.58 / 1.96


def hearts() -> Iterator[Row]:
    started = time.process_time()
    own, _ = played("openspiel:hearts", 4, 60)
    seconds = (time.process_time() - started) / own.size
    everyones = np.mean([line["scores"] for line in arena.export()])
    mean, margin = interval(own.mean(axis=1) - everyones)
    what = f"`openspiel:hearts`, against three: points above the table's mean, in {own.size} games"
    yield what, f"{mean:+.1f} ± {margin:.1f}, at {seconds:.1f} s a game", "above 0", mean > margin


if __name__ == "__main__":
    sys.exit(report(*chosen([snakes, poker, rps, hearts])))
