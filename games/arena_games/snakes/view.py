"""The board in characters, for terminals."""

from arena import State
from arena_games.snakes.rules import TRAIL

CANVAS = (560, 560)
SIDES = ("A", "B", "C", "D")
DIRECTIONS = ("up", "right", "down", "left")
GROUND = ".#*"  # Empty, wall and wreck.


def text(state: State) -> str:
    """A living head is a capital, and its trail is that letter in lower case."""
    rows = [
        [GROUND[cell] if cell < TRAIL else SIDES[cell // TRAIL - 1].lower() for cell in row]
        for row in state["grid"].tolist()
    ]
    for seat, (row, col) in enumerate(state["heads"].tolist()):
        if state["acting"][seat]:
            rows[row][col] = SIDES[seat]
    return "\n".join(" ".join(row) for row in rows)
