"""Finite bounds for continuous actions, which agents need in order to sample or scale them."""

import numpy as np
from gymnasium.spaces import Box

from arena.engine.rules import Array


def finite_bounds(space: Box) -> tuple[Array, Array]:
    """The box's corners. An open side is closed at 1 from zero, or 2 from the other side."""
    low = np.where(np.isfinite(space.low), space.low, np.minimum(space.high, 1) - 2)
    high = np.where(np.isfinite(space.high), space.high, low + 2)
    return low.astype(np.float64), high.astype(np.float64)
