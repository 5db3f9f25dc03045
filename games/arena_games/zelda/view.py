"""The dungeon as planes or pixels, for agents, and in characters, for terminals."""

from collections.abc import Callable

import numpy as np

from arena import Array, State
from arena_games.zelda import rules
from arena_games.zelda.grid import COL_STEP, ROW_STEP

SIZE = (624, 480)  # Of the drawing.
WALL, DOOR, KEY_HELD, KEY, SWORD, FIRST_FACING = range(6)
FIRST_MONSTER, PLANES = 9, 12
CHARACTERS = "wg +/<>v^123"  # By plane.

TILE = 4  # Pixels along a cell's side.
_SPRITE_SHEET = (
    # wall door held key  sword left right down up  quick normal slow
    "#### .##. .... .... #..# ..## ##.. #### .##. .##. .##. ####",
    "#### #### .##. #### .##. #### #### #### .##. #### #### ####",
    "#### #### .##. ##.# .##. #### #### .##. #### .##. #### ####",
    "#### #### .... .... #..# ..## ##.. .##. #### .... #..# #..#",
)
SPRITES = np.array([list(map(list, row.split())) for row in _SPRITE_SHEET]) == "#"  # y, plane, x
GREY, BROWN, GOLD, WHITE = (110, 110, 110), (160, 90, 30), (255, 215, 0), (255, 255, 255)
GREEN, RED, PURPLE, BLUE = (40, 200, 70), (255, 50, 50), (210, 70, 230), (60, 110, 255)
COLOURS = np.array([GREY, BROWN, GOLD, GOLD, WHITE, *[GREEN] * 4, RED, PURPLE, BLUE], np.uint8)

Observe = Callable[[State, Array], None]
Mark = Callable[[State, Array, int, int, int], None]


def _observer(mark: Mark, mark_walls: Observe | None = None) -> Observe:
    """An `observe` that calls `mark(state, out, plane, row, col)` on all there is to see."""

    def mark_cell(state: State, out: Array, plane: int, cell: int) -> None:
        row, col = divmod(int(cell), int(state["cols"]))
        mark(state, out, plane, row, col)

    def mark_each_wall(state: State, out: Array) -> None:
        cols = int(state["cols"])
        for row in range(len(state["walls"]) // cols):
            for col in range(cols):
                if state["walls"][row * cols + col]:
                    mark(state, out, WALL, row, col)

    walls = mark_walls or mark_each_wall

    def observe(state: State, out: Array) -> None:
        walls(state, out)
        # Later marks cover earlier ones in a picture.
        for plane, cell, present in (
            (DOOR, state["door"], True),
            (KEY, state["key"], not state["has_key"]),
            (SWORD, state["sword"], state["sword_ticks"] > 0),
            (FIRST_FACING + int(state["facing"]), state["avatar"], True),
            (KEY_HELD, state["avatar"], state["has_key"]),
        ):
            if present:
                mark_cell(state, out, plane, cell)
        for monster in range(len(state["monster_cell"])):
            kind = int(state["monster_kind"][monster])
            if kind != rules.DEAD:
                plane = FIRST_MONSTER + kind - rules.QUICK
                mark_cell(state, out, plane, state["monster_cell"][monster])

    return observe


def _mark_plane(state: State, out: Array, plane: int, row: int, col: int) -> None:
    out[plane, row, col] = 1


def _copy_walls(state: State, out: Array) -> None:
    """Much quicker than testing each cell, since a processor cannot predict where walls are."""
    _, rows, cols = out.shape
    for row in range(rows):
        for col in range(cols):
            out[WALL, row, col] = state["walls"][row * cols + col]


def _mark_from_avatar(state: State, out: Array, plane: int, row: int, col: int) -> None:
    """The avatar is in the middle of the window, and faces its top."""
    avatar_row, avatar_col = divmod(int(state["avatar"]), int(state["cols"]))
    down, across = row - avatar_row, col - avatar_col
    row_step, col_step = ROW_STEP[state["facing"]], COL_STEP[state["facing"]]
    ahead, rightward = down * row_step + across * col_step, down * col_step - across * row_step
    sight = out.shape[1] // 2
    if max(abs(ahead), abs(rightward)) <= sight:
        out[plane, sight - ahead, sight + rightward] = 1


def _mark_pixels(state: State, out: Array, plane: int, row: int, col: int) -> None:
    for channel in range(3):
        for y in range(TILE):
            for x in range(TILE):
                if SPRITES[y, plane, x]:
                    out[channel, row * TILE + y, col * TILE + x] = COLOURS[plane, channel]


def _mark_character(state: State, out: Array, plane: int, row: int, col: int) -> None:
    if plane != KEY_HELD:
        out[row, col] = CHARACTERS[plane]


observe_planes = _observer(_mark_plane, _copy_walls)
observe_egocentric = _observer(_mark_from_avatar)
observe_pixels = _observer(_mark_pixels)


def text(state: State) -> str:
    screen = np.full(len(state["walls"]), ".").reshape(-1, state["cols"])
    _observer(_mark_character)(state, screen)
    return "\n".join("".join(row) for row in screen)
