"""A board for every seed: one quarter is drawn, and turned about the centre to make the others.

A cell of that quarter is `up` rows above the centre, from 1, and `left` columns beside it, from 0.
"""

import numpy as np

import arena
from arena import Array, State
from arena_games.snakes.rules import EMPTY, UNMOVED, WALL, trail

NEAREST_START = 2  # Moves from the centre. Any nearer, and the starts would touch.


def empty_board(size: int) -> Array:
    return np.pad(np.full((size - 2, size - 2), EMPTY), 1, constant_values=WALL)


def quarter_cells(size: int) -> int:
    return ((size - 2) ** 2 - 1) // 4


def start(state: State) -> None:
    """No wall is put on one shortest way from a start to the centre, so every snake can meet."""
    grid, seats, walls = state["grid"], len(state["facing"]), int(state["walls"])
    start_up = start_left = 0
    while not NEAREST_START <= start_up + start_left <= quarter_cells(len(grid)) - walls:
        start_up, start_left = _random_cell(state)

    while walls:
        up, left = _random_cell(state)
        on_the_way = (up == start_up and left <= start_left) or (left == 0 and up <= start_up)
        if not on_the_way and grid[_turned(state, up, left, 0)] == EMPTY:
            for turns in range(4):
                grid[_turned(state, up, left, turns)] = WALL
            walls -= 1

    for seat in range(seats):
        row, col = _turned(state, start_up, start_left, 2 * seat if seats == 2 else seat)
        grid[row, col] = trail(seat, UNMOVED)
        state["heads"][seat, 0], state["heads"][seat, 1] = row, col
        state["facing"][seat] = UNMOVED


def _random_cell(state: State) -> tuple[int, int]:
    size = len(state["grid"])
    up, left = divmod(arena.random_int(state, quarter_cells(size)), size // 2)
    return up + 1, left


def _turned(state: State, up: int, left: int, turns: int) -> tuple[int, int]:
    """The row and column of a cell of the quarter, after this many clockwise quarter turns."""
    for _ in range(turns):
        up, left = left, -up
    centre = len(state["grid"]) // 2
    return centre - up, centre - left
