"""The board as people see it. Its cells lie, and are named, as on Connect Four's slate."""

from arena import Array, State
from arena_games.connect4.view import Layout
from arena_games.othello.rules import has_disc

BAR = 40  # The height of the strip that counts the discs.


def layout(size: int) -> Layout:
    return Layout(size, size, gravity=False)


def canvas(size: int) -> tuple[int, int]:
    width, height = layout(size).canvas
    return width, height + BAR


def cells(size: int) -> list[tuple[int, int, int, int]]:
    """The squares; and then, in the strip, each count and the room between them."""
    width, height = canvas(size)
    parts = (-116, 52), (64, 52), (-64, 128)
    strip = [(width // 2 + left, height - BAR, room, BAR) for left, room in parts]
    return [*layout(size).cells, *strip]


def describe(state: State, last: int, out: Array) -> None:
    size = len(state["moves"])
    for row in range(size):
        for col in range(size):
            cell = row * size + col
            out[cell] = int(state["moves"][row]) >> col & 1
            for player in range(2):
                if has_disc(state, player, row, col):
                    out[cell] = 2 + player + 2 * (cell == last)
    out[-3], out[-2], out[-1] = state["black_discs"], state["white_discs"], must_pass(state)


def must_pass(state: State) -> bool:
    return not (state["done"] or state["moves"].any())


def action_at(state: State, x: int, y: int) -> int | None:
    """A click anywhere passes, when nothing else is legal."""
    size = len(state["moves"])
    return size * size if must_pass(state) else layout(size).action_at(state, x, y)


def owner(state: State, row: int, col: int) -> int:
    """The player with a disc on this cell, or -1."""
    return next((player for player in range(2) if has_disc(state, player, row, col)), -1)


def text(state: State, last: int | None = None) -> str:
    """The last disc is in brackets."""
    size = len(state["moves"])
    lines = []
    for row in range(size):
        line = [*(f" {'XO.'[owner(state, row, col)]}" for col in range(size)), ""]
        if last is not None and last // size == row:
            col = last % size
            line[col], line[col + 1] = f"[{line[col][1:]}", f"]{line[col + 1][1:]}"
        lines.append(f"{row + 1:>2}{''.join(line)}")
    counts = f"X {state['black_discs']}, O {state['white_discs']}"
    return "\n".join([*lines, f"   {' '.join(layout(size).col_names)}", counts])
