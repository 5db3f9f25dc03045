"""Connect Four on any board, with or without gravity.

Each player has one bit mask for every line of the board, so a move sets four bits and a win is
found by shifting those four masks, with no loop over cells:

    rows[player, row]                       bit = col        row 0 is the top
    cols[player, col]                       bit = row
    rising[player, row + col]               bit = col
    falling[player, row - col + width - 1]  bit = col
"""

from arena import Array, State


def start(state: State) -> None:
    """A blank record is an empty board."""


def size(state: State) -> tuple[int, int]:
    """Rows and columns. Shapes are known to the compiler, which unrolls loops over them."""
    return state["rows"].shape[1], state["cols"].shape[1]


def legal_columns(state: State, mask: Array) -> None:
    _, width = size(state)
    taken = int(state["rows"][0, 0] | state["rows"][1, 0])
    for col in range(width):
        mask[col] = not taken >> col & 1


def legal_cells(state: State, mask: Array) -> None:
    height, width = size(state)
    for row in range(height):
        taken = int(state["rows"][0, row] | state["rows"][1, row])
        for col in range(width):
            mask[row * width + col] = not taken >> col & 1


def drop(state: State, col: int) -> None:
    height, _ = size(state)
    _place(state, height - 1 - int(state["filled"][col]), col)


def mark(state: State, cell: int) -> None:
    _, width = size(state)
    _place(state, cell // width, cell % width)


def _place(state: State, row: int, col: int) -> None:
    height, width = size(state)
    # These masks change no value, but spare the compiled code its tests for negative indices.
    player, row, diagonal = int(state["player"]) & 1, row & 31, (row - col + width - 1) & 63
    state["filled"][col] += 1
    across = _set_bit(state["rows"], player, row, col)
    down = _set_bit(state["cols"], player, col, row)
    rising = _set_bit(state["rising"], player, row + col, col)
    falling = _set_bit(state["falling"], player, diagonal, col)
    # Two lines share an integer, far enough apart that no run joins them.
    straight, slanted = across | down << 32, rising | falling << 32
    for _ in range(1, int(state["connect"])):
        straight &= straight >> 1
        slanted &= slanted >> 1
    if straight | slanted:
        state["score"][player] = 1
        state["score"][1 - player] = -1
        state["done"] = True
    elif state["steps"] == height * width - 1:
        state["done"] = True
    state["player"] = 1 - player


def _set_bit(lines: Array, player: int, line: int, bit: int) -> int:
    stones = int(lines[player, line]) | 1 << bit
    lines[player, line] = stones
    return stones


def observe(state: State, out: Array) -> None:
    height, width = size(state)
    for plane in range(2):
        for row in range(height):
            stones = int(state["rows"][state["player"] ^ plane, row])
            for col in range(width):
                out[plane, row, col] = stones >> col & 1


def owner(state: State, row: int, col: int) -> int:
    """The player with a stone on this cell, or -1."""
    for player in range(2):
        if int(state["rows"][player, row]) >> col & 1:
            return player
    return -1
