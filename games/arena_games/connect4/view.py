"""The board as people see it."""

from arena import State
from arena_games.connect4.rules import owner, size


def text(state: State) -> str:
    height, width = size(state)
    return "\n".join(
        " ".join("XO."[owner(state, row, col)] for col in range(width)) for row in range(height)
    )
