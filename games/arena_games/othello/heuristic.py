"""How promising a position is, for search."""

import numpy as np

from arena import State
from arena_games.othello.rules import find_moves, has_disc

MOVE, CORNER, EDGE_BY_OPEN_CORNER, DIAGONAL_TO_OPEN_CORNER, ANCHORED = 4, 30, -5, -14, 5


def evaluate(state: State) -> float:
    """Compares the players' choices of move, and their holds on the corners."""
    mover, size = int(state["player"]), len(state["moves"])
    replies = np.empty(size, np.uint16)
    find_moves(state, 1 - mover, replies)
    balance = 0
    for row in range(size):
        own, rival = int(state["moves"][row]), int(replies[row])
        for col in range(size):
            balance += MOVE * ((own >> col & 1) - (rival >> col & 1))
    for row in (0, size - 1):
        for col in (0, size - 1):
            balance += _corner(state, mover, row, col) - _corner(state, 1 - mover, row, col)
    return balance / (abs(balance) + 100.0)


def _corner(state: State, player: int, row: int, col: int) -> int:
    """Discs in line with one's own corner are safe; those beside an open corner give it away."""
    down, across = -1 if row else 1, -1 if col else 1
    if has_disc(state, 1 - player, row, col):
        return 0
    if not has_disc(state, player, row, col):
        beside = int(has_disc(state, player, row + down, col))
        beside += int(has_disc(state, player, row, col + across))
        diagonal = int(has_disc(state, player, row + down, col + across))
        return EDGE_BY_OPEN_CORNER * beside + DIAGONAL_TO_OPEN_CORNER * diagonal
    rows = cols = 0
    while has_disc(state, player, row + (rows + 1) * down, col):
        rows += 1
    while has_disc(state, player, row, col + (cols + 1) * across):
        cols += 1
    return CORNER + ANCHORED * (rows + cols)
