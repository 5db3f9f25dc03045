"""A picture for each number that a board's cell can hold, cut from the game's own drawing."""

import numpy as np

from arena.engine.game import Game
from arena.engine.rules import Array, Board
from arena.errors import ArenaError
from arena.views.moments import Moment
from arena.views.painter import Painter
from arena.views.report.images import ImageSet, pixels_of

_MOST_CELLS = 1024
_FAINT = 24  # Of 255. A smaller difference in a colour is passed over.


class CellPictures:
    """A cell's *symbols* count from 1, in the order in which its numbers were first seen."""

    def __init__(self, game: Game, board: Board) -> None:
        _check(game, board)
        self._painter = Painter(game)
        self._areas = [np.s_[y : y + height, x : x + width] for x, y, width, height in board.cells]
        self._symbols = np.zeros((len(board.cells), 2**16), np.uint16)
        self._pixels: dict[int, Array] = {}
        self._background: Array | None = None
        self.images = ImageSet()
        """The first is the whole canvas."""
        self.by_symbol: list[list[int]] = [[] for _ in board.cells]
        """For each cell, the image of each symbol."""
        self.drawn = 0

    def symbols(self, numbers: Array) -> Array:
        """For (positions, cells) numbers. It is 0 where a number has no picture yet."""
        return self._symbols[np.arange(len(self._areas)), numbers]

    def learn(self, moment: Moment, numbers: Array) -> None:
        """Draw a position, keep its new cells, and check that the rest look as they did."""
        picture = pixels_of(self._painter.scene(moment))
        self.drawn += 1
        if self._background is None:
            self._background = picture
            self.images.exact(picture)
        outside = picture.copy()
        for cell, (area, number) in enumerate(zip(self._areas, numbers.tolist(), strict=True)):
            pixels, images = picture[area], self.by_symbol[cell]
            outside[area] = self._background[area]
            if not (symbol := self._symbols[cell, number]):
                images.append(self.images.exact(pixels))
                self._pixels.setdefault(images[-1], pixels.copy())
                self._symbols[cell, number] = len(images)
            elif _unlike(pixels, self._pixels[images[symbol - 1]]):
                raise ArenaError(f"`draw` has two pictures for the number {number} in cell {cell}")
        if _unlike(outside, self._background):
            raise ArenaError("`draw` changes the canvas outside its cells")


def _unlike(one: Array, other: Array) -> bool:
    """Whether they differ by more than a hairline, as smoothed edges do where strokes overlap."""
    if not (changed := one != other).any():
        return False
    ours, theirs = (each[changed].view(np.uint8).reshape(-1, 4)[:, :3] for each in (one, other))
    changed[changed.copy()] = (np.abs(ours.astype(np.int16) - theirs) > _FAINT).any(axis=1)
    return bool((changed[1:, 1:] & changed[1:, :-1] & changed[:-1, 1:] & changed[:-1, :-1]).any())


def _check(game: Game, board: Board) -> None:
    if not game.discrete or game.rules.simultaneous or game.rules.draw is None:
        raise ArenaError("a board needs `draw`, discrete actions and turns")
    if not 1 <= len(board.cells) <= _MOST_CELLS:
        raise ArenaError(f"a board has from 1 to {_MOST_CELLS:,} cells")
    right, bottom = game.rules.canvas
    for x, y, width, height in board.cells:
        if not (0 <= x < x + width <= right and 0 <= y < y + height <= bottom):
            raise ArenaError(f"the cell {x, y, width, height} is not within the canvas")
