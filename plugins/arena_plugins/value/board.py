"""An observation as a board, and the tuples of its cells by which a network looks weights up."""

import math
import re
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

import arena
from arena import Array

MAX_WEIGHTS = 2**28
_WIDEST_RANGE = 64
_USUAL_TABLE, _MOST_USUAL_TUPLES = 2**16, 100


def _check_tuples(text: str) -> str:
    if not re.fullmatch(r"[1-9]\d{0,2}x[1-9]\d?|\d{1,6}([-/]\d{1,6})*", text):
        raise ValueError("should be up to 999 walks, as in 70x8, or cells, as in 0-1-2/3-4-5")
    return text


class BoardOptions(arena.Options):
    tuples: Annotated[str, AfterValidator(_check_tuples)] | None = None
    """`70x8` is 70 random walks over 8 cells each; `0-1-2/3-4-5` lists cells, row by row."""
    levels: Annotated[int, Field(ge=2, le=64)] = 16
    """The most values told apart in one element of the observation. Higher ones look alike."""
    gravity: bool = False
    """Tell an empty cell that rests on a piece from one in mid-air."""


class Board:
    """An observation as a grid of cells. Leading axes are planes, which combine in each cell."""

    def __init__(self, game: arena.Game, options: BoardOptions, learner: str) -> None:
        if game.players > 2 or game.players != game.group_size:
            raise arena.InputError(
                f"{learner} cannot play {game.name}: one value for a position serves only one "
                "player or two rivals; rl-mlp and ddqn take teams and more seats"
            )
        space = game.rules.observation
        low, high = float(space.low.min()), float(space.high.max())
        if not (high - low < _WIDEST_RANGE and low.is_integer() and high.is_integer()):
            raise arena.InputError(
                f"{learner} cannot play {game.name}: it needs a board of small whole numbers, "
                f"and these observations run from {low:g} to {high:g}"
            )
        *planes, self.rows, self.cols = 1, 1, *space.shape
        self.planes, self.cells = math.prod(planes), self.rows * self.cols
        self.lowest, self.levels = int(low), max(2, min(int(high - low) + 1, options.levels))
        self.contents: int = self.levels**self.planes
        """How many different things one cell can hold."""
        if options.gravity and (self.planes, self.levels) != (2, 2):
            raise arena.InputError(f"{learner}'s gravity needs two planes of 0 and 1, one a player")
        self._game = game
        self._gravity = options.gravity

    def choose_tuples(self, wanted: str | None, rng: np.random.Generator) -> Array:
        """Cell numbers, of shape (tuples, length)."""
        if wanted and "x" not in wanted:
            tuples = self._listed(wanted)
            self._check_size(*tuples.shape)
            return tuples
        count, length = map(int, wanted.split("x")) if wanted else self._usual_size()
        self._check_size(count, length)
        firsts = np.resize(rng.permutation(self.cells), count)  # In turn, to cover the board.
        return np.array([self._walk(int(first), length, rng) for first in firsts])

    def lines(self, length: int) -> Array:
        """Every straight or slanting run of `length` cells, as tuples."""
        if length > max(self.rows, self.cols):
            raise arena.InputError(f"no line of {length} fits a {self.rows}x{self.cols} board")
        found = {
            tuple((row + step * down) * self.cols + col + step * across for step in range(length))
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
            for row in range(self.rows - down * (length - 1))
            for col in range(self.cols)
            if 0 <= col + across * (length - 1) < self.cols
        }
        return np.array(sorted(found))

    def strides(self, tuples: Array) -> tuple[Array, Array]:
        """Each view's first weight, (seats, views), and its strides, (elements, views).

        The seat to move has tables of its own: what wins for the first may lose for the second.
        """
        count, length = tuples.shape
        by_cell = np.zeros((self.cells, count), np.int64)
        by_cell[tuples, np.arange(count)[:, None]] = self.contents ** np.arange(length)
        by_plane = self.levels ** np.arange(self.planes)[:, None, None] * by_cell
        if self._gravity:
            # A piece adds 1 to the cell above: 0 is mid-air, 1 resting, and 2 and 3 are pieces.
            by_plane[:, self.cols :] += by_cell[: -self.cols]
        upright = by_plane.reshape(-1, count)
        symmetries = self._game.rules.symmetries
        views = np.hstack([upright, *(upright[each.observation.argsort()] for each in symmetries)])
        tables = np.arange(self._game.players * count).reshape(-1, count)
        starts = np.tile(tables * self.contents**length, 1 + len(symmetries))
        return starts.astype(np.uint32), np.ascontiguousarray(views, np.uint32)

    def _listed(self, text: str) -> Array:
        tuples = [[int(cell) for cell in each.split("-")] for each in text.split("/")]
        if any(len({*cells}) != len(cells) or len(cells) != len(tuples[0]) for cells in tuples):
            raise arena.InputError(f"tuples={text}: each must have as many cells, all different")
        if max(map(max, tuples)) >= self.cells:
            raise arena.InputError(f"tuples={text}: this board's cells are 0 to {self.cells - 1}")
        return np.array(tuples)

    def _usual_size(self) -> tuple[int, int]:
        length = max(1, int(math.log2(_USUAL_TABLE) / math.log2(self.contents)))
        if length >= self.cells:
            return 1, self.cells
        return min(3 * self.cells // 2, _MOST_USUAL_TUPLES), length

    def _check_size(self, count: int, length: int) -> None:
        if length > self.cells:
            raise arena.InputError(f"tuples of {length}: this board has only {self.cells} cells")
        if self._game.players * count * self.contents**length > MAX_WEIGHTS:
            raise arena.InputError(
                f"{count} tuples of {length} cells, at {self.contents:,} values a cell, make more "
                f"than the limit of {MAX_WEIGHTS:,} weights; use shorter tuples or fewer"
            )

    def _walk(self, first: int, length: int, rng: np.random.Generator) -> list[int]:
        """The first `length` cells that a wandering chess king visits."""
        place, visited = np.array(divmod(first, self.cols)), {first}
        while len(visited) < length:
            place = np.clip(place + rng.integers(-1, 2, 2), 0, (self.rows - 1, self.cols - 1))
            visited.add(int(place @ (self.cols, 1)))
        return sorted(visited)
