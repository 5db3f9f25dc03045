"""Arena's own schedules on simulated games: how often intervals hold, and what `adaptive` saves.

Prints Markdown tables, and exits 1 if a target is missed.
"""

import itertools
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import expit, ndtr
from scipy.stats import rankdata

from arena import Array
from arena.results.scoreboard import Scoreboard
from arena.results.stats.bradley_terry import ELO
from arena.results.stats.clusters import PairTally, RoundPoints
from arena.results.stats.ratings import Ratings, rate
from arena.store.run import EntrantVersion, Run, StoredGame, Wave
from arena.tournament.schedules import SCHEDULES

FLOOR = 0.92
SPANS = (40, 400, 1600)  # Elo from the weakest agent to the strongest, evenly spaced.
INTERVALS = 3000  # Simulated for each setting, in as many leagues as that takes.
SETTINGS = [  # Schedule, seats, agents, and each --games to try.
    ("round-robin", 3, 2, (30, 300)),
    ("round-robin", 3, 12, (30, 300)),
    ("round-robin", 4, 4, (40, 400)),
    ("round-robin", 4, 40, (40, 400)),
    ("round-robin", 8, 3, (80, 400)),
    ("round-robin", 8, 12, (80, 400)),
    ("round-robin", 8, 40, (80, 400)),
    ("swiss", 2, 12, (2, 10, 100)),
    ("swiss", 2, 40, (2, 10, 100)),
    ("swiss", 4, 40, (28, 280)),
    ("swiss", 8, 40, (64, 640)),
    ("adaptive", 2, 12, (4, 10, 100)),
    ("adaptive", 2, 40, (2, 10, 100)),
    ("adaptive", 3, 40, (30, 300)),
    ("adaptive", 4, 40, (40, 400)),
    ("adaptive", 8, 40, (80, 400)),
]
RANK_LEAGUES = 200


def new_run(schedule: str, seats: int, agents: int, games: int, seed: int) -> Run:
    names = {"label": "", "name": "", "options": {}, "version": ""}
    return Run(
        name="",
        kind="league",
        game=StoredGame(**names, players=seats, action_dtype="u1", action_shape=()),
        seed=seed,
        opening_plies=0,
        schedule=schedule,
        rounds=games // seats,
        entrants=[EntrantVersion(label=str(i), spec="", content_hash="") for i in range(agents)],
    )


def duels(rng: Generator, elo: Array) -> Array:
    """(1, rounds) points from (2, rounds) ratings. Openings favour a seat, and suit an agent."""
    expected, count = expit((elo[0] - elo[1]) / ELO), elo.shape[1]
    half_draws = 0.6 * expected * (1 - expected)
    opening, form = np.sqrt([[0.4], [0.2]]) * rng.normal(size=(2, count))
    # Over both seats luck is uniform, so the expected score is exactly what Elo says.
    luck = ndtr([[1], [-1]] * opening + form + np.sqrt(0.4) * rng.normal(size=(2, count)))
    halves = (luck > 1 - expected - half_draws).sum(0) + (luck > 1 - expected + half_draws).sum(0)
    return halves[None] / 2


def races(rng: Generator, elo: Array) -> Array:
    """(pairs of members, rounds) points. Gumbel noise makes each comparison logistic."""
    seats, count = elo.shape
    form = np.sqrt(0.3) * rng.normal(size=(seats, 1, count))  # Lasts for the round's rotations.
    luck = ndtr(form + np.sqrt(0.7) * rng.normal(size=(seats, seats, count)))
    scores = elo[:, None] / ELO - np.log(-np.log(luck))
    first, second = np.triu_indices(seats, k=1)
    return (scores[first] > scores[second]).sum(axis=1)


def play(rng: Generator, wave: Wave, elo: Array, pair: Array) -> RoundPoints:
    lengths = [stop - start for _, start, stop in wave]
    members = np.repeat([group for group, _, _ in wave], lengths, axis=0).T
    rounds = np.concatenate([np.arange(start, stop) for _, start, stop in wave])
    seats = len(members)
    points = (duels if seats == 2 else races)(rng, elo[members])
    first, second = (members[side] for side in np.triu_indices(seats, k=1))
    rivals = first != second
    points = np.where(first < second, points, seats - points)[rivals]
    rounds = np.broadcast_to(rounds, rivals.shape)[rivals]
    return RoundPoints(pair[first, second][rivals], rounds, points, np.full(len(points), seats))


def league(rng: Generator, run: Run, elo: Array) -> tuple[Ratings, int]:
    """The ratings after the whole of `run`, and how many games that was."""
    pairs = np.transpose(np.triu_indices(len(elo), k=1))
    pair = np.zeros((len(elo), len(elo)), np.int64)
    pair[*pairs.T] = pair[*pairs.T[::-1]] = np.arange(len(pairs))
    no_store: Any = None
    board, results = Scoreboard(len(elo)), []
    schedule = SCHEDULES[run.schedule](no_store)
    vars(schedule)["scoreboard"] = lambda run: board
    while wave := schedule.next_wave(run):
        run = replace(run, waves=[*run.waves, wave])
        results.append(play(rng, wave, elo, pair))
        board.add(pairs, results[-1:])
    tally = PairTally(len(elo), pairs, run.game.players)
    tally.add(rng.integers(2**62, size=run.round_count), results)
    return rate(tally, None, run.paired_by_results), run.planned_games


def coverage(rng: Generator, run: Run, span: int, intervals: int) -> tuple[float, float]:
    """The share of intervals that hold the truth: for ratings, and for differences."""
    agents = len(run.entrants)
    elo, ratings_held, differences_held = np.linspace(-span / 2, span / 2, agents), [], []
    for seed in range(intervals // max(agents, 4)):
        table, _ = league(rng, replace(run, seed=seed), elo)
        ratings_held.extend((table.low <= elo) & (elo <= table.high))
        for i, j in rng.permutation(agents)[: agents // 2 * 2].reshape(-1, 2):
            low, high = table.difference(i, j)
            differences_held.append(low <= elo[i] - elo[j] <= high)
    return float(np.mean(ratings_held)), float(np.mean(differences_held))


def report_coverage(rng: Generator) -> bool:
    print("Coverage of ratings / of differences, in percent\n")
    print("| Schedule | Seats | Agents | --games |", " | ".join(f"{n} Elo" for n in SPANS), "|")
    print("|---" * (4 + len(SPANS)) + "|")
    lowest = 1.0
    for schedule, seats, agents, sizes in SETTINGS:
        for games in sizes:
            run = new_run(schedule, seats, agents, games, 0)
            shares = [coverage(rng, run, span, INTERVALS) for span in SPANS]
            lowest = min(lowest, *itertools.chain(*shares))
            cells = [f"{100 * a:.1f} / {100 * b:.1f}{flag(min(a, b) >= FLOOR)}" for a, b in shares]
            print(f"| {schedule} | {seats} | {agents} | {games} |", " | ".join(cells), "|")
    return lowest >= FLOOR


def rank_error(rng: Generator, run: Run, leagues: int) -> tuple[float, float, int]:
    """The mean distance of an agent from its true rank, its standard error, and the games."""
    elo, errors = np.linspace(-800, 800, len(run.entrants)), []
    for seed in range(leagues):
        table, games = league(rng, replace(run, seed=seed), elo)
        errors.append(np.abs(rankdata(table.rating) - rankdata(elo)).mean())
    return float(np.mean(errors)), float(np.std(errors) / np.sqrt(leagues)), games


def report_rank_error(rng: Generator) -> bool:
    print("\nMean rank error of 40 agents over 1,600 Elo\n")
    print("| Round robin: games | Error | Adaptive: games | Error |\n|---|---|---|---|")
    met = True
    for games in (2, 10, 40):
        full, half = (
            rank_error(rng, new_run(schedule, 2, 40, games, 0), RANK_LEAGUES)
            for schedule in ("round-robin", "adaptive")
        )
        met &= (good := half[0] <= full[0] and 2 * half[2] <= full[2])
        cells = [f"{count:,} | {error:.3f} ± {noise:.3f}" for error, noise, count in (full, half)]
        print("|", " | ".join(cells) + flag(good), "|")
    return met


def flag(good: bool) -> str:
    return "" if good else " **missed**"


if __name__ == "__main__":
    met = [report(np.random.default_rng(0)) for report in (report_rank_error, report_coverage)]
    sys.exit(0 if all(met) else 1)
