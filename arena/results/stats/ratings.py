"""Elo ratings with 95% intervals, from one joint fit to all of a run's results.

An interval is of a contrast: a weighted sum of strengths whose weights add up to zero. It is a
likelihood interval, rescaled by how noisy whole rounds really are (the design effect). With ample
results that equals the usual cluster-robust interval. With few rounds or few upsets the noise
cannot be measured, and the scale falls back smoothly to what the model expects.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from arena.results.stats.bradley_terry import ELO, PRIOR_PRECISION, BradleyTerry, Likelihood
from arena.results.stats.clusters import Floats, PairTally, effective_clusters
from arena.results.stats.special import Z_95, expit, t_95

# The model's opinion of the noise counts as this many degrees of freedom. With three, a run of
# nothing but draws gets about the width that the rule of three gives it.
MODEL_FREEDOM = 3.0
# Pairing by results sets the lucky against the lucky, so luck is slow to cancel. Simulation shows
# that errors grow by up to this share, where the games cannot tell the rivals apart.
SELECTION, SELECTION_IN_GROUPS = 0.6, 0.9


@dataclass(frozen=True)
class Residuals:
    """What the rounds say about the noise in a table."""

    scatter: Floats  # (A, A) sum over clusters of products of agents' points above expectation
    clusters: Floats  # (A,) independent clusters that each agent's games are worth
    repetition: float  # how many times the typical round occurs
    group_size: int


def measure_residuals(strengths: Floats, tally: PairTally) -> Residuals:
    first, second = tally.pairs.T
    surplus, games = tally.by_agent(expit(strengths[first] - strengths[second]))
    played = max(1.0, float(tally.rounds.sum()))
    return Residuals(
        scatter=surplus @ surplus.T,
        clusters=np.array([effective_clusters(sizes, at_most=played) for sizes in games]),
        repetition=played / effective_clusters(tally.rounds, at_most=played),
        group_size=tally.group_size,
    )


class Uncertainty:
    def __init__(self, model: BradleyTerry, residuals: Residuals, paired_by_results: bool) -> None:
        # Repeats add no evidence, so the likelihood is scaled down to its distinct rounds.
        repetition = residuals.repetition
        self._model = replace(
            model, points=model.points / repetition, games=model.games / repetition
        )
        self._scatter = residuals.scatter / repetition**2
        self._clusters = residuals.clusters
        self._group_size = residuals.group_size
        self._likelihood = Likelihood(self._model)
        self._best, self._information = self._likelihood.best, self._likelihood.information
        self._covariance = np.linalg.inv(self._model.hessian(self._best)).astype(np.float64)
        selection = SELECTION if self._group_size == 2 else SELECTION_IN_GROUPS
        self._widening = selection * self._closeness() if paired_by_results else None

    def interval(self, contrast: Floats) -> tuple[float, float]:
        """The interval of `contrast @ strengths`."""
        if not contrast.any():
            return 0.0, 0.0
        # How all strengths follow when the contrast is pushed; also how a point won moves it.
        influence = self._covariance @ contrast
        variance = float(contrast @ influence)
        from_prior = PRIOR_PRECISION * float(influence @ influence)
        per_point = self._model.gaps(influence)
        from_games = self._squared_error(contrast, influence, per_point)
        half_width = math.sqrt(Z_95**2 * from_prior + from_games)

        # Were the likelihood normal, the interval would end exactly one step away on each side.
        step, rise = half_width / variance, half_width**2 / variance / 2
        steps = self._likelihood.reach(influence * step, per_point * step, rise)
        below, above = (half_width * each for each in steps)
        if self._widening is not None:
            bearing = self._information * per_point**2
            widening = 1 + float(bearing @ self._widening) / max(float(bearing.sum()), 1e-300)
            below, above = below * widening, above * widening
        # However noisy, results cannot leave us knowing less than the prior did.
        widest = Z_95 * math.sqrt(contrast @ contrast / PRIOR_PRECISION)
        centre = float(contrast @ self._best)
        return centre - min(below, widest), centre + min(above, widest)

    def _closeness(self) -> Floats:
        """For each pairing, from 1 if its gap could well be luck down to 0 if it could not."""
        first, second, spread = self._model.first, self._model.second, self._covariance
        variances = spread[first, first] + spread[second, second] - 2 * spread[first, second]
        return np.exp(-(self._model.gaps(self._best) ** 2) / variances / (2 * Z_95**2))

    def _squared_error(self, contrast: Floats, influence: Floats, per_point: Floats) -> float:
        """The games' part of the squared half-width: measured and modelled noise, pooled."""
        squares = per_point**2
        by_pairing = self._information * squares
        independent = float(by_pairing.sum())
        if independent < 1e-60:  # No game bears on this contrast.
            return 0.0
        modelled = independent if self._group_size == 2 else self._shared_score_variance(per_point)

        clusters = float(contrast @ contrast / (contrast**2 @ (1 / self._clusters)))
        if clusters < 1 + 1e-9:
            return Z_95**2 * modelled
        measured = float(influence @ self._scatter @ influence) * clusters / (clusters - 1)

        # Noise shows only in results that could have gone either way. For two agents this is
        # games * p * (1 - p): about the number of upsets, when those are rare.
        upsets = independent**2 / float(by_pairing @ squares) * (independent / modelled)
        freedom = 1 / (1 / (clusters - 1) + 1 / (2 * upsets))
        pooled = (freedom * measured + MODEL_FREEDOM * modelled) / (freedom + MODEL_FREEDOM)
        # The model may add noise but not explain it away: it knows nothing of an opening that
        # suits one agent against every opponent.
        return max(
            t_95(freedom + MODEL_FREEDOM) ** 2 * pooled,
            t_95(max(clusters - 1, MODEL_FREEDOM)) ** 2 * measured,
        )

    def _shared_score_variance(self, per_point: Floats) -> float:
        """The variance when two comparisons that use the same score have correlation 1/3."""
        deviations = np.sqrt(self._information) * per_point
        by_agent = self._model.net_by_agent(deviations)
        own, across = float(deviations @ deviations), float(by_agent @ by_agent)
        if self._group_size == 1:
            return (own + across) / 3
        agents = self._model.agents
        seats = max(1, self._group_size / agents)  # That one agent takes in a game.
        rivals = 2 * len(deviations) / agents
        # The chance that a game against one rival also holds a given other.
        together = min(1, (self._group_size - 2) / max(rivals - 1, 1))
        return (own * (2 * seats + 1) + seats * together * (across - 2 * own)) / 3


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


def rate(tally: PairTally, anchor: int | None = None, paired_by_results: bool = False) -> Ratings:
    """Ratings centred on 0, or with the agent `anchor` at exactly 0 and with no uncertainty."""
    model = BradleyTerry.from_tally(tally)
    strengths = model.fit()
    uncertainty = Uncertainty(model, measure_residuals(strengths, tally), paired_by_results)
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
