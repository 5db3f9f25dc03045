"""The field as people see it: in characters, and where its cells lie in a window."""

import numpy as np

from arena import State
from arena_games.pursuit.grid import MOVES, NOWHERE, field

SIDE, BAR = 540, 44  # Pixels: the square that holds the field, and the strip below it.
CANVAS = (SIDE, SIDE + BAR)
LEAST_MARGIN = 16
SIDES = ("A", "B", "C", "D", "E")
NOTATION = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "stay")
KEYS = {key: action for action, key in enumerate("wedcxzaqs")}  # The block of keys around S.
KEYS |= {"up": 0, "right": 2, "down": 4, "left": 6, "space": 8}


def layout(size: int) -> tuple[int, int]:
    """The pixels along a cell's side, and before the first cell."""
    pitch = (SIDE - 2 * LEAST_MARGIN) // size
    return pitch, (SIDE - pitch * size) // 2


def action_at(state: State, x: int, y: int) -> int | None:
    size = int(state["size"])
    pitch, margin = layout(size)
    row, col = divmod(int(state["hunters"][state["player"]]), size)
    move = (y - margin) // pitch - row, (x - margin) // pitch - col
    return MOVES.index(move) if move in MOVES else None


def text(state: State) -> str:
    """Hunters are letters, with the mover on top. A digit counts prey that share a cell."""
    screen = np.where(field(int(state["size"])).walls, "#", ".")
    cells, counts = np.unique(state["prey"][state["prey"] != NOWHERE], return_counts=True)
    screen.flat[cells] = ["o" if count == 1 else str(min(count, 9)) for count in counts]
    for seat in [*range(len(state["hunters"])), state["player"]]:
        screen.flat[state["hunters"][seat]] = SIDES[seat]
    return "\n".join(" ".join(row) for row in screen)
