"""The Bradley-Terry model: i beats j with chance expit(strength i - strength j)."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from arena.results.stats.clusters import Floats, Integers, Tally
from arena.results.stats.special import expit

ELO = 400 / math.log(10)  # Elo points in one unit of strength.
# A normal prior of 1,000 Elo keeps 100-0 finite without squeezing a widely spread field.
PRIOR_PRECISION = (ELO / 1000) ** 2
MAX_NEWTON_STEPS = 200


@dataclass(frozen=True)
class BradleyTerry:
    """The results of every pairing that has played, and their likelihood with the prior."""

    agents: int
    first: Integers  # (P,) agent indices
    second: Integers  # (P,)
    points: Floats  # (P,) won by `first`
    games: Floats  # (P,)

    @classmethod
    def from_tally(cls, tally: Tally) -> Self:
        points, games = tally.points.sum(axis=1), tally.games.sum(axis=1)
        played = games > 0
        first, second = tally.pairs[played].T
        return cls(tally.agents, first, second, points[played], games[played])

    def gaps(self, strengths: Floats) -> Floats:
        """The first agent's lead in each pairing."""
        return strengths[self.first] - strengths[self.second]

    def net_by_agent(self, values: Floats) -> Floats:
        """Credit each pairing's value to its first agent and debit it from its second."""
        credit = np.bincount(self.first, values, self.agents)
        return (credit - np.bincount(self.second, values, self.agents)).astype(np.float64)

    def information(self, strengths: Floats) -> Floats:
        """The variance of each pairing's points, if games were independent and never drawn."""
        gaps = self.gaps(strengths)
        return self.games * expit(gaps) * expit(-gaps)

    def loss(self, strengths: Floats) -> float:
        """Minus the log of likelihood times prior. It is strictly convex."""
        gaps = self.gaps(strengths)
        # log(1 + exp(gaps)), several times faster than `logaddexp`.
        softplus = np.maximum(gaps, 0) + np.log1p(np.exp(-np.abs(gaps)))
        misfit = self.games @ softplus - self.points @ gaps
        return float(misfit + PRIOR_PRECISION / 2 * (strengths @ strengths))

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

    def reach(self, best: Floats, direction: Floats, rise: float) -> float:
        """How many times `direction` one can go from `best` until the loss has risen by `rise`."""
        target = self.loss(best) + rise
        distance = 1.0
        for _ in range(MAX_NEWTON_STEPS):
            there = best + distance * direction
            step = (self.loss(there) - target) / float(self.gradient(there) @ direction)
            distance -= step
            if abs(step) < 0.01 * distance:  # What is left is about the square of this.
                break
        return distance
