"""The room as a floor plan, and rays across it.

Lengths are in blocks. `cells[y, x]` covers x to x + 1 and y to y + 1, and all that stands on a
cell is three blocks high. Headings are degrees from the x axis towards the y axis: with y down
the page, that is a turn to the right.
"""

import math

import numpy as np

from arena import Array, State

EMPTY, STONE, TOWER, BROKEN_TOWER = range(4)  # A broken tower has lost its middle block.
SIDE = 21  # Walls included.
HEIGHT, EYE_HEIGHT = 3, 1.5
RADIANS = math.pi / 180

# How far a ray goes to enter a cell and to leave it, the cell's x and y, and whether the ray
# enters by a face across the x axis. Distances are in lengths of the ray's direction.
Crossing = tuple[float, float, int, int, bool]


def empty_room() -> Array:
    return np.pad(np.full((SIDE - 2, SIDE - 2), EMPTY), 1, constant_values=STONE)


def gaze(state: State) -> tuple[float, float]:
    """The unit vector along which the player looks."""
    angle = state["heading"] * RADIANS
    return math.cos(angle), math.sin(angle)


def next_crossing(state: State, dx: float, dy: float, x: int, y: int, limit: float) -> Crossing:
    """Follow the ray from the eye out of cell (x, y), to one that is occupied or past `limit`."""
    step_x, span_x, leave_x = _along_axis(state["x"], dx, x)
    step_y, span_y, leave_y = _along_axis(state["y"], dy, y)
    while True:
        across_x = leave_x < leave_y
        enter = min(leave_x, leave_y)
        # Arithmetic, because a processor would often mispredict a branch on the axis.
        x += step_x * across_x
        y += step_y * (not across_x)
        leave_x += span_x * across_x
        leave_y += span_y * (not across_x)
        if state["cells"][y, x] != EMPTY or enter > limit:
            return enter, min(leave_x, leave_y), x, y, across_x


def _along_axis(eye: float, direction: float, cell: int) -> tuple[int, float, float]:
    """The ray's step between cells, the distance across one, and the distance to leave `cell`."""
    if abs(direction) < 1e-9:
        return 0, 0.0, math.inf
    span = 1 / abs(direction)
    if direction > 0:
        return 1, span, float(cell + 1 - eye) * span
    return -1, span, float(eye - cell) * span
