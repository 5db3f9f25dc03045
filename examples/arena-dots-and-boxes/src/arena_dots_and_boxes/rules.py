"""Dots and Boxes.

One grid holds the dots, the lines and the boxes. Every second cell is a line, so action `a` is
cell `2 * a + 1`, and the boxes are where both row and column are odd:

    + 0 + 1 +
    2   3   4
    + 5 + 6 +

A drawn line is 1. A closed box is 1 if it is the first seat's, and -1 if it is the second's.
"""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena import Array, State

Side = Annotated[int, Field(ge=1, le=9)]


def start(state: State) -> None:
    state["boxes_left"] = (state["grid"].shape[0] // 2) * (state["grid"].shape[1] // 2)


def legal(state: State, mask: Array) -> None:
    grid = state["grid"]
    for action in range(len(mask)):
        mask[action] = grid[divmod(2 * action + 1, grid.shape[1])] == 0


def step(state: State, action: int) -> None:
    grid, mover = state["grid"], state["player"]
    row, col = divmod(2 * action + 1, grid.shape[1])
    grid[row, col] = 1
    down, across = (0, 1) if row % 2 else (1, 0)  # From the line to the boxes on either side.
    closed = claim(grid, row - down, col - across, mover)
    closed += claim(grid, row + down, col + across, mover)
    state["score"][mover] += closed
    state["boxes_left"] -= closed
    state["done"] = state["boxes_left"] == 0
    if not closed:
        state["player"] = 1 - mover


def claim(grid: Array, row: int, col: int, mover: int) -> int:
    """Give the mover this box, if there is one and it is closed. Returns how many it got."""
    if not (0 < row < grid.shape[0] and 0 < col < grid.shape[1]):
        return 0
    if grid[row - 1, col] and grid[row + 1, col] and grid[row, col - 1] and grid[row, col + 1]:
        grid[row, col] = 1 - 2 * mover
        return 1
    return 0


def observe(state: State, out: Array) -> None:
    side = 1 - 2 * state["player"]  # Makes the mover's boxes 1.
    for (row, col), value in np.ndenumerate(state["grid"]):
        out[row, col] = value * side if row % 2 and col % 2 else value


def text(state: State) -> str:
    """A line that is not drawn yet shows the number of its action."""
    cells = []
    for (row, col), value in np.ndenumerate(state["grid"]):
        if row % 2 == col % 2:
            cells.append(" AB"[value] if row % 2 else "+")
        elif value:
            cells.append("|" if row % 2 else "---")
        else:
            cells.append(str(len(cells) // 2))
    rows = np.reshape(cells, state["grid"].shape)
    return "\n".join("".join(cell.center(3) for cell in row) for row in rows)


def game(rows: Side = 3, cols: Side = 3) -> arena.Rules:
    shape = (2 * rows + 1, 2 * cols + 1)
    return arena.Rules(
        players=2,
        actions=Discrete(shape[0] * shape[1] // 2),
        observation=Box(-1, 1, shape, np.int8),
        constants={"grid": np.zeros(shape, np.int8)},
        record={"boxes_left": np.int64},
        start=start,
        legal=legal,
        step=step,
        observe=observe,
        opening_plies=2,
        text=text,
    )
