"""The Bradley-Terry model: i beats j with chance expit(strength i - strength j)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from arena.results.stats.clusters import Floats, Integers, PairTally
from arena.results.stats.special import expit

ELO = 400 / math.log(10)  # Elo points in one unit of strength.
# A normal prior of 1,000 Elo keeps 100-0 finite without squeezing a widely spread field.
PRIOR_PRECISION = (ELO / 1000) ** 2
MAX_NEWTON_STEPS = 200
_SMALL_MOVE = 0.005  # Up to this, a cubic gives the change in a loss to about six digits.


@dataclass(frozen=True)
class BradleyTerry:
    """The results of every pairing that has played, and their likelihood with the prior."""

    agents: int
    first: Integers  # (P,) agent indices
    second: Integers  # (P,)
    points: Floats  # (P,) won by `first`
    games: Floats  # (P,)

    @classmethod
    def from_tally(cls, tally: PairTally) -> Self:
        points, games = tally.points.sum(axis=1), tally.games.sum(axis=1)
        played = games > 0
        first, second = tally.pairs[played].T.copy()  # Contiguous indices are quicker.
        return cls(tally.agents, first, second, points[played], games[played])

    def gaps(self, strengths: Floats) -> Floats:
        """The first agent's lead in each pairing."""
        return strengths.take(self.first) - strengths.take(self.second)

    def net_by_agent(self, values: Floats) -> Floats:
        """Credit each pairing's value to its first agent and debit it from its second."""
        credit = np.bincount(self.first, values, self.agents)
        return (credit - np.bincount(self.second, values, self.agents)).astype(np.float64)

    def information(self, strengths: Floats) -> Floats:
        """The variance of each pairing's points, if games were independent and never drawn."""
        gaps = self.gaps(strengths)
        return self.games * expit(gaps) * expit(-gaps)

    def gradient(self, strengths: Floats) -> Floats:
        shortfall = self.games * expit(self.gaps(strengths)) - self.points
        return self.net_by_agent(shortfall) + PRIOR_PRECISION * strengths

    def hessian(self, strengths: Floats) -> Floats:
        links = np.zeros((self.agents, self.agents))
        links[self.first, self.second] = self.information(strengths)
        links += links.T
        hessian: Floats = np.diag(links.sum(axis=1) + PRIOR_PRECISION) - links
        return hessian

    def fit(self) -> Floats:
        """The strengths of least loss, by Newton's method. They sum to zero."""
        strengths = np.zeros(self.agents)
        for _ in range(MAX_NEWTON_STEPS):
            hessian, gradient = self.hessian(strengths), self.gradient(strengths)
            step = np.linalg.solve(hessian, gradient).astype(np.float64)
            # Curvature changes little while no gap moves by more than 1, so this cannot diverge.
            largest = np.abs(self.gaps(step)).max(initial=0)
            strengths -= step / max(1, largest)
            if largest < 1e-7:
                break
        return strengths


class Likelihood:
    """A model's loss around its best fit: minus the log of likelihood times prior."""

    def __init__(self, model: BradleyTerry) -> None:
        self._model, self.best = model, model.fit()
        self._gaps, self.information = model.gaps(self.best), model.information(self.best)
        # The first and third derivatives of each pairing's loss. `information` is the second.
        self._shortfall = model.games * expit(self._gaps) - model.points
        self._skew = self.information * (1 - 2 * expit(self._gaps))

    def reach(self, direction: Floats, moves: Floats, rise: float) -> tuple[float, float]:
        """The multiples of `direction`, back and forward, at which the loss is `rise` higher.

        `moves` is how `direction` changes each pairing's gap.
        """
        # In a large league nearly all gaps barely move, and one cubic stands for them all.
        powers = moves * moves
        (far,) = (powers > _SMALL_MOVE**2).nonzero()
        powers[far] = 0
        slope = self._shortfall @ moves + PRIOR_PRECISION * (self.best @ direction)
        bend = self.information @ powers + PRIOR_PRECISION * (direction @ direction)
        powers *= moves
        twist = self._skew @ powers
        gaps, moves, games = self._gaps[far], moves[far], self._model.games[far]
        slope -= (self._shortfall[far] + self._model.points[far]) @ moves
        target = games @ _softplus(gaps) + rise

        def solve(distance: float) -> float:
            """By Newton's method, as the loss is strictly convex."""
            for _ in range(MAX_NEWTON_STEPS):
                there = gaps + distance * moves
                cubic = distance * (slope + distance * (bend / 2 + distance * twist / 6))
                climb = slope + distance * (bend + distance * twist / 2)
                step = (cubic + games @ _softplus(there) - target) / (
                    climb + games * expit(there) @ moves
                )
                distance -= float(step)
                if abs(step) < 0.01 * abs(distance):  # What is left is about the square of this.
                    break
            return abs(distance)

        return solve(-1.0), solve(1.0)


def _softplus(gaps: Floats) -> Floats:
    """log(1 + exp(gaps)), several times faster than `logaddexp`."""
    return np.maximum(gaps, 0) + np.log1p(np.exp(-np.abs(gaps)))
