"""The board in a window: a rack of discs with gravity, and a slate of marks without."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import pygame

from arena import State
from arena_games.connect4 import pieces
from arena_games.connect4.cells import WAYS, begins_line
from arena_games.connect4.rules import owner, size
from arena_games.connect4.view import Layout
from arena_games.painting import OPAQUE, put, stroke

Cell = tuple[int, int]
Piece = Callable[[int, int], pygame.Surface]

FADED, GHOST = 185, 70
HIGHLIGHT = "#ffffff"


def draw_rack(
    state: State, surface: pygame.Surface, last: int | None = None, pointed: int | None = None
) -> None:
    layout = Layout(*size(state), gravity=True)

    def top_stone(col: int) -> Cell:
        return layout.rows - int(state["filled"][col]), col

    _draw_position(state, surface, layout, pieces.stone, None if last is None else top_stone(last))
    if pointed is not None:
        stone = pieces.stone(int(state["player"]), layout.pitch)
        put(surface, stone, layout.centre(-1.2, pointed), OPAQUE)
        put(surface, stone, layout.centre(top_stone(pointed)[0] - 1, pointed), GHOST)


def draw_slate(
    state: State, surface: pygame.Surface, last: int | None = None, pointed: int | None = None
) -> None:
    layout = Layout(*size(state), gravity=False)
    latest = None if last is None else divmod(last, layout.cols)
    _draw_position(state, surface, layout, pieces.mark, latest)
    if pointed is not None:
        mark = pieces.mark(int(state["player"]), layout.pitch)
        put(surface, mark, layout.centre(*divmod(pointed, layout.cols)), GHOST)


def _draw_position(
    state: State, surface: pygame.Surface, layout: Layout, piece: Piece, latest: Cell | None
) -> None:
    surface.blit(pieces.board(layout))
    cells = itertools.product(range(layout.rows), range(layout.cols))
    owners = {cell: player for cell in cells if (player := owner(state, *cell)) >= 0}
    lines = list(_winning_lines(state, owners))
    winning = {cell for line in lines for cell in line}
    for cell, player in owners.items():
        alpha = FADED if winning and cell not in winning else OPAQUE
        put(surface, piece(player, layout.pitch), layout.centre(*cell), alpha)
    for line in lines:
        ends = (pygame.Vector2(layout.centre(*cell)) for cell in (line[0], line[-1]))
        stroke(surface, HIGHLIGHT, next(ends), next(ends), min(layout.pitch / 18, 4))
    if latest is not None:
        radius = max(3, min(layout.pitch / 7, 10))
        pygame.draw.aacircle(surface, HIGHLIGHT, layout.centre(*latest), radius)


def _winning_lines(state: State, stones: Iterable[Cell]) -> Iterator[list[Cell]]:
    for (row, col), (way, (down, across)) in itertools.product(stones, enumerate(WAYS)):
        if begins_line(state, row, col, way):
            yield [(row + down * step, col + across * step) for step in range(state["connect"])]
