"""Elo ratings with 95% intervals, from one joint fit to all of a run's results."""

import numpy as np

from arena.stats.arrays import Floats
from arena.stats.bradley_terry import ELO, BradleyTerry
from arena.stats.residuals import measure_residuals
from arena.stats.tally import Tally
from arena.stats.uncertainty import Uncertainty


class Ratings:
    """Each agent's `rating` and the ends of its interval, `low` and `high`: (A,) arrays in Elo."""

    def __init__(self, strengths: Floats, uncertainty: Uncertainty, origin: Floats) -> None:
        """`origin` weighs the agents whose mean rating is zero."""
        self._strengths = strengths
        self._uncertainty = uncertainty
        self.rating: Floats = ELO * (strengths - origin @ strengths)
        ends = np.array([self._interval(agent - origin) for agent in np.eye(len(strengths))])
        self.low: Floats = np.minimum(ends[:, 0], self.rating)
        self.high: Floats = np.maximum(ends[:, 1], self.rating)

    def difference(self, i: int, j: int) -> tuple[float, float]:
        """The 95% interval of rating `i` minus rating `j`, whatever the anchor."""
        contrast = np.zeros_like(self._strengths)
        contrast[i] += 1
        contrast[j] -= 1
        return self._interval(contrast)

    def is_clear_of(self, i: int, j: int) -> bool:
        """Whether the games show that `i` is stronger than `j`."""
        return bool(self.difference(i, j)[0] > 0)

    def _interval(self, contrast: Floats) -> tuple[float, float]:
        low, high = self._uncertainty.interval(contrast)
        # Ratings count every repeat and intervals do not, so the two can drift apart.
        estimate = float(contrast @ self._strengths)
        return ELO * min(low, estimate), ELO * max(high, estimate)


def rate(tally: Tally, anchor: int | None = None) -> Ratings:
    """Ratings centred on 0, or with the agent `anchor` at exactly 0 and with no uncertainty."""
    model = BradleyTerry.from_tally(tally)
    strengths = model.fit()
    uncertainty = Uncertainty(model, measure_residuals(strengths, tally))
    return Ratings(strengths, uncertainty, _origin(model, anchor))


def _origin(model: BradleyTerry, anchor: int | None) -> Floats:
    weights = np.zeros(model.agents)
    if anchor is not None:
        weights[anchor] = 1
    elif model.games.size:
        # An agent with no games would blur everyone's interval if it helped to set the zero.
        weights[model.first] = weights[model.second] = 1
    else:
        weights[:] = 1
    return weights / np.count_nonzero(weights)
