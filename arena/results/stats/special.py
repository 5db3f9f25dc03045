"""Three functions that `scipy.special` has too, but importing it is a fifth of a short command."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

Z_95 = 1.959963984540054
"""Standard errors in half of a 95% interval."""

# Simpson's rule on [0, 1].
_POINTS = np.linspace(0, 1, 513)
_WEIGHTS = np.array([1, *[4, 2] * 255, 4, 1]) / (3 * 512)


def expit(log_odds: Any) -> Any:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


@lru_cache
def t_95(freedom: float) -> float:
    """`Z_95` for an error that is itself an estimate: Student's t, to about eight digits."""
    # With t = sqrt(freedom) sinh(u), the density of u is cosh(u) ** -freedom, which has no long
    # tail. Its integral is concave, so Newton's method closes in from below.
    freedom = min(freedom, 1e7)  # Past this, rounding errors outgrow the change in t.
    half = math.exp(math.lgamma(freedom / 2) - math.lgamma((freedom + 1) / 2)) * math.pi**0.5 / 2
    u, step = 0.0, math.inf
    while step > 1e-9 * u:
        density = np.cosh(u * _POINTS) ** -freedom
        step = float((0.95 * half - u * (density @ _WEIGHTS)) / density[-1])
        u += step
    return math.sqrt(freedom) * math.sinh(u)
