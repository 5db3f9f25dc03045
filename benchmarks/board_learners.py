"""Trains `td-agent` from scratch with default options, and tests it on what training never saw.

Usage: python benchmarks/board_learners.py [2048] [SOLVED_CONNECT4.tsv]
"""

import sys
from collections.abc import Iterator

import arena
from targets import Row, report
from trials import train

SEED, EPISODES = 1, 1000
MEAN_SCORE, MISTAKES, NODES = 100_000, 0.04, 1000
SURE_SCORE = 120_000  # Validation is short, so stopping at the target itself would often miss it.


def twenty48() -> Iterator[Row]:
    model, cost = train("2048", "td-agent", SEED, time="10m", target=SURE_SCORE)
    (standing,) = arena.match("2048", model, games=EPISODES, seed=SEED).standings
    mean, margin = standing.mean_score, (standing.score_high - standing.score_low) / 2
    what = "`td-agent`, 2048, no search, up to 10 min: mean score"
    yield what, f"{mean:,.0f} ± {margin:,.0f} in {cost}", f"{MEAN_SCORE:,}", mean >= MEAN_SCORE


def connect4(solved: str) -> Iterator[Row]:
    arena.exam("connect4", "random", solved)  # A bad file should fail before the wait.
    model, cost = train("connect4", "td-agent", SEED, time="30m")
    exam = arena.exam("connect4", f"{model.model}:nodes={NODES}", solved)
    print(exam, file=sys.stderr)
    what = f"`td-agent:nodes={NODES}`, connect4, 30 min: mistakes"
    yield what, f"{exam.total.rate:.2%} in {cost}", f"{MISTAKES:.0%}", exam.total.rate <= MISTAKES


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(__doc__)
    sys.exit(report(*(twenty48() if each == "2048" else connect4(each) for each in sys.argv[1:])))
