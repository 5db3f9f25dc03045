"""The ray-caster behind both the observation and the window.

The eye is level and halfway up everything, so the lower half of a view mirrors the upper half in
shape, and one walk across the floor plan serves a whole column of pixels.
"""

import math

from arena import Array, State
from arena_games.minecraft import world

FIELD_OF_VIEW = 65  # Degrees, both ways.
EDGE_SLOPE = math.tan(FIELD_OF_VIEW / 2 * world.RADIANS)

# Surfaces. OPEN is sky above the horizon and floor below; a LEDGE is a level face inside a broken
# tower; the others are upright faces across the x or y axis.
OPEN, LEDGE, GRASS_X, GRASS_Y, STONE_X, STONE_Y = range(6)
HALF_GAP = 0.5  # From eye level to either ledge.


def slope(pixel: int, resolution: int) -> float:
    """How far up a row's rays go, or how far left a column's, for each block ahead."""
    return (resolution - 1 - 2 * pixel) * (EDGE_SLOPE / resolution)


def column_ray(gaze: tuple[float, float], col: int, resolution: int) -> tuple[float, float]:
    """A direction whose length makes distances along it depths, so that walls look straight."""
    leftward = slope(col, resolution)
    return gaze[0] + leftward * gaze[1], gaze[1] - leftward * gaze[0]


def trace_column(
    state: State, dx: float, dy: float, resolution: int, surfaces: Array, depths: Array
) -> None:
    """Find the surface in each row from the top down to the horizon, and its depth if upright."""
    x, y = int(state["x"]), int(state["y"])
    row = 0
    while row < len(surfaces):
        enter, leave, x, y, across_x = world.next_crossing(state, dx, dy, x, y, math.inf)
        cell = state["cells"][y, x]
        face = (STONE_Y if cell == world.STONE else GRASS_Y) - int(across_x)
        gap = HALF_GAP if cell == world.BROKEN_TOWER else -1.0
        while row < len(surfaces):
            rise = slope(row, resolution)
            if rise * enter > world.EYE_HEIGHT:
                surfaces[row] = OPEN
            elif rise * enter > gap:
                surfaces[row] = face
            elif rise * leave > gap:
                surfaces[row] = LEDGE
            else:
                break  # This ray and all that are more level pass through the gap.
            depths[row] = enter
            row += 1
