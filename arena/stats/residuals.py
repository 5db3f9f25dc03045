"""How far a run's rounds stray from the fitted ratings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from arena.stats.arrays import Floats
from arena.stats.clusters import effective_clusters, fold
from arena.stats.tally import Tally


@dataclass(frozen=True)
class Residuals:
    """What the rounds say about the noise in a table."""

    scatter: Floats  # (A, A) sum over clusters of products of agents' points above expectation
    clusters: Floats  # (A,) independent clusters that each agent's games are worth
    repetition: float  # how many times the typical round occurs
    one_player: bool  # whether all of an agent's results in a round come from one score


def measure_residuals(strengths: Floats, tally: Tally) -> Residuals:
    first, second = tally.pairs.T
    buckets = np.arange(len(tally.rounds))
    residual = tally.points - tally.games * expit(strengths[first] - strengths[second])[:, None]
    surplus, games = np.zeros((2, tally.agents, len(buckets)))
    fold(surplus, first, buckets, residual)
    fold(surplus, second, buckets, -residual)
    fold(games, first, buckets, tally.games)
    fold(games, second, buckets, tally.games)

    played = max(1.0, float(tally.rounds.sum()))
    return Residuals(
        scatter=surplus @ surplus.T,
        clusters=np.array([effective_clusters(sizes, at_most=played) for sizes in games]),
        repetition=played / effective_clusters(tally.rounds, at_most=played),
        one_player=tally.most_games == 1,
    )
