"""One pass over a run's rounds, to see how far each strays from the fitted ratings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from arena.stats.arrays import Floats, Integers, Numbers
from arena.stats.clusters import BUCKETS, bucket_of, effective_clusters, fold


@dataclass(frozen=True)
class Rounds:
    """A window of R rounds over P pairings. A round belongs to one window only."""

    fingerprints: Integers  # (R,) well-mixed hashes, equal for rounds that repeat move for move
    pairs: Integers  # (P, 2) agent indices
    points: Numbers  # (P, R) won by the pair's first agent; a draw is half
    games: Integers  # (P, R) 2 with two players, 1 comparison with one player, 0 if not played


@dataclass(frozen=True)
class Residuals:
    """What the rounds say about the noise in a table."""

    scatter: Floats  # (A, A) sum over clusters of products of agents' points above expectation
    clusters: Floats  # (A,) independent clusters that each agent's games are worth
    repetition: float  # how many times the typical round occurs
    one_player: bool  # whether all of an agent's results in a round come from one score


def measure_residuals(strengths: Floats, windows: Iterable[Rounds]) -> Residuals:
    surplus = np.zeros((len(strengths), BUCKETS))
    games = np.zeros_like(surplus)
    rounds = np.zeros(BUCKETS)
    most_games = 0
    for window in windows:
        first, second = window.pairs.T
        buckets = bucket_of(window.fingerprints)
        expected = expit(strengths[first] - strengths[second])
        residual = window.points - window.games * expected[:, None]
        fold(surplus, first, buckets, residual)
        fold(surplus, second, buckets, -residual)
        fold(games, first, buckets, window.games)
        fold(games, second, buckets, window.games)
        rounds += np.bincount(buckets[window.games.any(axis=0)], minlength=BUCKETS)
        most_games = max(most_games, int(window.games.max(initial=0)))

    played = max(1.0, float(rounds.sum()))
    used = surplus[:, rounds > 0]
    return Residuals(
        scatter=used @ used.T,
        clusters=np.array([effective_clusters(sizes, at_most=played) for sizes in games]),
        repetition=played / effective_clusters(rounds, at_most=played),
        one_player=most_games == 1,
    )
