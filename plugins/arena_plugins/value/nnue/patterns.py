"""Which rows of the network's table a position selects: one for each pattern of cells."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.value.board import Board
from arena_plugins.value.nnue.options import NnueOptions

MAX_WEIGHTS = 2**25
_USUAL_LINE = 4


class Patterns(NamedTuple):
    """A position selects the rows `starts + levels @ strides[0]`."""

    starts: Array
    """(patterns,)"""
    strides: Array
    """(symmetries, elements, patterns), with the identity first."""
    rows: int
    elements: int
    lowest: int
    levels: int
    turned: bool
    """Whether the second seat's two planes are swapped, so that a stone keeps its plane."""


def choose_tuples(board: Board, options: NnueOptions, rng: np.random.Generator) -> Array:
    """Cell numbers, of shape (patterns, length)."""
    if options.tuples and options.line:
        raise arena.InputError("nnue takes either line or tuples, not both")
    if options.tuples:
        candidates = [board.choose_tuples(options.tuples, rng)]
    elif options.line:
        candidates = [board.lines(options.line)]
    else:
        longest = min(_USUAL_LINE, max(board.rows, board.cols))
        candidates = [board.lines(length) for length in range(longest, 0, -1)]
    for tuples in candidates:
        count, length = tuples.shape
        if count * board.contents**length * options.width <= MAX_WEIGHTS:
            return tuples
    raise arena.InputError(
        f"{count} patterns of {length} cells, at {board.contents:,} values a cell and "
        f"width={options.width}, make more than nnue's limit of {MAX_WEIGHTS:,} weights"
    )


def make_patterns(board: Board, tuples: Array) -> Patterns:
    count, length = tuples.shape
    starts, views = board.strides(tuples)
    strides = views.reshape(len(views), -1, count).swapaxes(0, 1)
    return Patterns(
        starts=starts[0, :count].astype(np.int32),
        strides=np.ascontiguousarray(strides, np.int32),
        rows=count * board.contents**length,
        elements=len(views),
        lowest=board.lowest,
        levels=board.levels,
        turned=board.planes == 2,
    )
