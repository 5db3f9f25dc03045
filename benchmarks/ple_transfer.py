"""How much of its `flappy` score the starter `es-agent` keeps on PLE's own FlappyBird.

Needs the PyGame Learning Environment on PYTHONPATH.
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, report

AGENT, EPISODES, PIPES, TARGET = "es-agent", 30, 100, 0.9


def mean_pipes(game: str) -> float:
    return arena.match(game, AGENT, games=EPISODES, seed=0).standings[0].stats["pipes"]


def transfer() -> Iterator[Row]:
    original = mean_pipes(f"ple:FlappyBird,max_pipes={PIPES}")
    ours = mean_pipes(f"flappy:max_pipes={PIPES}")
    met = original >= TARGET * ours > 0
    what = f"`{AGENT}` on `ple:FlappyBird` against `flappy`, {EPISODES} episodes of {PIPES} pipes"
    measured = f"{original:.1f} against {ours:.1f} pipes, {original / max(ours, 1e-9):.0%}"
    yield what, measured, f"{TARGET:.0%}", met


if __name__ == "__main__":
    try:
        sys.exit(report(transfer()))
    except arena.InputError as error:
        sys.exit(str(error))
