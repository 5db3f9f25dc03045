"""Which observations are pictures, and how any observation divides into planes."""

import math

import numpy as np
from gymnasium.spaces import Box

WHITE = 255


def is_picture(space: Box) -> bool:
    return len(space.shape) > 1 and space.dtype == np.uint8 and bool((space.high == WHITE).all())


def plane_shape(space: Box) -> tuple[int, ...]:
    """Planes, rows and columns. A vector is as many planes of one cell."""
    grid = space.shape[-2:] if len(space.shape) > 1 else (1, 1)
    return (math.prod(space.shape) // math.prod(grid), *grid)
