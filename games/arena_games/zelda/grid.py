"""The dungeon's geometry. A cell is the number `row * cols + col`; row 0 is the top."""

import numpy as np

from arena import Array, State

LEFT, RIGHT, DOWN, UP = range(4)
DIRECTIONS = 4
ROW_STEP, COL_STEP = np.array([0, 0, 1, -1]), np.array([-1, 1, 0, 0])
UNREACHABLE = -1


def neighbour(state: State, cell: int, direction: int) -> int:
    return int(cell) + int(ROW_STEP[direction]) * int(state["cols"]) + int(COL_STEP[direction])


def distances(state: State, origin: int) -> Array:
    """The moves from `origin` to each cell. A path may end at the door, but not cross it."""
    moves = np.full(len(state["walls"]), UNREACHABLE, np.int64)
    queue = np.empty(len(moves), np.int64)
    moves[origin], queue[0] = 0, origin
    visited, found = 0, 1
    while visited < found:
        cell = queue[visited]
        visited += 1
        if cell == state["door"] and cell != origin:
            continue
        for direction in range(DIRECTIONS):
            beside = neighbour(state, cell, direction)
            if moves[beside] == UNREACHABLE and not state["walls"][beside]:
                moves[beside], queue[found] = moves[cell] + 1, beside
                found += 1
    return moves
