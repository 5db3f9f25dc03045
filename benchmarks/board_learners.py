"""Trains `td-agent` and `nnue` from scratch with default options, and tests them on unseen play.

Usage: python benchmarks/board_learners.py [2048] [SOLVED.tsv] [nnue=SOLVED.tsv]
                                           [nnue-starter=SOLVED.tsv] [nnue-othello]

SOLVED.tsv has solved Connect Four positions, as `arena exam` reads them.
"""

import sys
import time
from collections.abc import Iterator

import arena
from targets import Row, report
from trials import train

SEED, EPISODES = 1, 1000
SCORE_AT_10_MINUTES, SCORE_AT_AN_HOUR, SCORE_WITH_SEARCH = 160_000, 210_000, 330_000
SEARCH, SEARCH_EPISODES = "nodes=50000,depth=3", 50
MISTAKES, NODES = 0.04, 1000
NNUE_RUNS = (10, 1, 0.018), (10, 2, 0.018), (10, 3, 0.018), (30, 1, 0.013)  # Minutes, seed, target.
STARTER_MISTAKES, LEAGUE_SECONDS = 0.02, 15
OTHELLO_RIVAL, OTHELLO_GAMES, OTHELLO_SCORE = "mcts:simulations=10000", 100, 0.9


def twenty48() -> Iterator[Row]:
    """It has no schedule, so the hour's run goes on from the first ten minutes."""
    model, cost = train("2048", "td-agent", SEED, time="10m")
    yield score_row(f"10 min, {cost}", model.model, EPISODES, SCORE_AT_10_MINUTES)
    model, cost = train("2048", model.model, SEED, time="50m", resume=True)
    yield score_row(f"an hour, {cost}", model.model, EPISODES, SCORE_AT_AN_HOUR)
    yield score_row(SEARCH, f"{model.model}:{SEARCH}", SEARCH_EPISODES, SCORE_WITH_SEARCH)


def score_row(what: str, agent: str, episodes: int, target: int) -> Row:
    (standing,) = arena.match("2048", agent, games=episodes, seed=SEED).standings
    mean, margin = standing.mean_score, (standing.score_high - standing.score_low) / 2
    return (
        f"`td-agent`, 2048, {what}",
        f"{mean:,.0f} ± {margin:,.0f}",
        f"{target:,}",
        mean >= target,
    )


def connect4(solved: str) -> Iterator[Row]:
    arena.exam("connect4", "random", solved)  # A bad file should fail before the wait.
    model, cost = train("connect4", "td-agent", SEED, time="30m")
    what = f"`td-agent:nodes={NODES}`, connect4, 30 min"
    yield mistakes_row(what, model.model, solved, MISTAKES, f" in {cost}")


def nnue_connect4(solved: str) -> Iterator[Row]:
    arena.exam("connect4", "random", solved)
    for minutes, seed, target in NNUE_RUNS:
        model, cost = train("connect4", "nnue", seed, time=60 * minutes)
        what = f"`nnue:nodes={NODES}`, connect4, {minutes} min, seed {seed}"
        yield mistakes_row(what, model.model, solved, target, f" in {cost}")


def nnue_starter(solved: str) -> Iterator[Row]:
    yield mistakes_row("The `nnue` starter", "nnue", solved, STARTER_MISTAKES)
    arena.league("connect4", games=2)  # Compiles.
    started = time.perf_counter()
    first, second, *_ = arena.league("connect4").standings
    seconds = time.perf_counter() - started
    measured = f"`{first.agent}` {first.rating:+.0f}, `{second.agent}` {second.rating:+.0f}"
    met = first.agent == "nnue" and first.clear_of_next
    yield "`arena league connect4`: the first two", measured, "`nnue`, clear of the next", met
    yield "Its time", f"{seconds:.1f} s", f"{LEAGUE_SECONDS} s", seconds < LEAGUE_SECONDS


def nnue_othello() -> Iterator[Row]:
    model, cost = train("othello", "nnue", SEED, time="10m")
    (pair,) = arena.match("othello", model, OTHELLO_RIVAL, games=OTHELLO_GAMES, seed=SEED).pairings
    score = (pair.wins + pair.draws / 2) / OTHELLO_GAMES
    what = f"`nnue`, othello, 10 min: score against `{OTHELLO_RIVAL}`"
    yield what, f"{score:.1%} in {cost}", f"{OTHELLO_SCORE:.0%}", score >= OTHELLO_SCORE


def mistakes_row(what: str, agent: str, solved: str, target: float, cost: str = "") -> Row:
    exam = arena.exam("connect4", f"{agent}:nodes={NODES}", solved)
    print(exam, file=sys.stderr)
    rate = exam.total.rate
    return f"{what}: mistakes", f"{rate:.2%}{cost}", f"{target:.1%}", rate <= target


def section(argument: str) -> Iterator[Row]:
    match argument.partition("="):
        case "2048", "", "":
            return twenty48()
        case "nnue", "=", solved:
            return nnue_connect4(solved)
        case "nnue-starter", "=", solved:
            return nnue_starter(solved)
        case "nnue-othello", "", "":
            return nnue_othello()
    return connect4(argument)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(__doc__)
    sys.exit(report(*map(section, sys.argv[1:])))
