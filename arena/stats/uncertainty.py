"""95% intervals for a contrast: a weighted sum of strengths whose weights add up to zero.

An interval is a likelihood interval, rescaled by how noisy whole rounds really are (the design
effect). With ample results that equals the usual cluster-robust interval. With few rounds or few
upsets the noise cannot be measured, and the scale falls back smoothly to what the model expects.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from arena.stats.arrays import Floats
from arena.stats.bradley_terry import PRIOR_PRECISION, BradleyTerry
from arena.stats.clusters import t_95
from arena.stats.residuals import Residuals

Z_95 = float(ndtri(0.975))
# The model's opinion of the noise counts as this many degrees of freedom. With three, a run of
# nothing but draws gets about the width that the rule of three gives it.
MODEL_FREEDOM = 3.0


class Uncertainty:
    def __init__(self, model: BradleyTerry, residuals: Residuals) -> None:
        # Repeats add no evidence, so the likelihood is scaled down to its distinct rounds.
        repetition = residuals.repetition
        self._model = replace(
            model, points=model.points / repetition, games=model.games / repetition
        )
        self._scatter = residuals.scatter / repetition**2
        self._clusters = residuals.clusters
        self._one_player = residuals.one_player
        self._best = self._model.fit()
        self._information = self._model.information(self._best)
        self._covariance = np.linalg.inv(self._model.hessian(self._best)).astype(np.float64)

    def interval(self, contrast: Floats) -> tuple[float, float]:
        """The interval of `contrast @ strengths`."""
        if not contrast.any():
            return 0.0, 0.0
        # How all strengths follow when the contrast is pushed; also how a point won moves it.
        influence = self._covariance @ contrast
        variance = float(contrast @ influence)
        from_prior = PRIOR_PRECISION * float(influence @ influence)
        half_width = math.sqrt(Z_95**2 * from_prior + self._squared_error(contrast, influence))

        # Were the likelihood normal, the interval would end exactly one `step` away on each side.
        step = influence * (half_width / variance)
        rise = half_width**2 / variance / 2
        below, above = (
            half_width * self._model.reach(self._best, side, rise) for side in (-step, step)
        )
        # However noisy, results cannot leave us knowing less than the prior did.
        widest = Z_95 * math.sqrt(contrast @ contrast / PRIOR_PRECISION)
        centre = float(contrast @ self._best)
        return centre - min(below, widest), centre + min(above, widest)

    def _squared_error(self, contrast: Floats, influence: Floats) -> float:
        """The games' part of the squared half-width: measured and modelled noise, pooled."""
        per_point = self._model.gaps(influence)
        by_pairing = self._information * per_point**2
        independent = float(by_pairing.sum())
        if independent < 1e-60:  # No game bears on this contrast.
            return 0.0
        modelled = self._shared_score_variance(per_point) if self._one_player else independent

        clusters = float(contrast @ contrast / (contrast**2 @ (1 / self._clusters)))
        if clusters < 1 + 1e-9:
            return Z_95**2 * modelled
        measured = float(influence @ self._scatter @ influence) * clusters / (clusters - 1)

        # Noise shows only in results that could have gone either way. For two agents this is
        # games * p * (1 - p): about the number of upsets, when those are rare.
        upsets = independent**2 / float(by_pairing @ per_point**2) * (independent / modelled)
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
        return float(deviations @ deviations + by_agent @ by_agent) / 3
