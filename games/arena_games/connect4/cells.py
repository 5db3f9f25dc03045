"""Each cell as a number that decides its picture, so that a report can hold every game.

The low two bits are 1 or 2 for a player's stone, and the rest are the flags below.
"""

from arena import Array, State
from arena_games.connect4.rules import owner, size

WAYS = (0, 1), (1, 0), (1, 1), (1, -1)
LATEST, FADED = 1 << 2, 1 << 3
# A winning line leaves or enters the cell in one of the four ways, or clips one of its corners.
LEAVES, ENTERS, CLIPS = 1 << 4, 1 << 8, 1 << 12
ON_A_LINE = CLIPS - LEAVES


def describe_rack(state: State, last: int, out: Array) -> None:
    height, width = size(state)
    cell = -1 if last < 0 else (height - int(state["filled"][last])) * width + last
    describe_slate(state, cell, out)


def describe_slate(state: State, last: int, out: Array) -> None:
    height, width = size(state)
    for cell in range(height * width):
        out[cell] = owner(state, cell // width, cell % width) + 1 + LATEST * (cell == last)
    if state["score"][0] == 0:
        return
    for cell in range(height * width):
        for way in range(len(WAYS)):
            if begins_line(state, cell // width, cell % width, way):
                _mark_line(state, cell, way, out)
    for cell in range(height * width):
        if out[cell] & 3 and not out[cell] & ON_A_LINE:
            out[cell] |= FADED


def begins_line(state: State, row: int, col: int, way: int) -> bool:
    """Whether a winning line runs from this cell in one of `WAYS`."""
    height, width = size(state)
    down, across = WAYS[way]
    steps, player = int(state["connect"]) - 1, owner(state, row, col)
    if player < 0 or row + down * steps >= height or not 0 <= col + across * steps < width:
        return False
    step = 1
    while step <= steps and owner(state, row + down * step, col + across * step) == player:
        step += 1
    return step > steps


def _mark_line(state: State, cell: int, way: int, out: Array) -> None:
    _, width = size(state)
    down, across = WAYS[way]
    for _ in range(1, int(state["connect"])):
        out[cell] |= LEAVES << way
        if down and across:
            out[cell + across] |= CLIPS << 2 * (way - 2)
            out[cell + width] |= CLIPS << 2 * (way - 2) + 1
        cell += down * width + across
        out[cell] |= ENTERS << way
