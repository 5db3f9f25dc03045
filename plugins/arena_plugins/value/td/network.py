"""An n-tuple network: a position is worth the sum of one weight from each view.

A *view* is one tuple of cells in one symmetry of the board; a tuple's views share its table. The
index that a view reads is linear in the observation, so the whole layout is a matrix of strides.
Values are always the first seat's, which the second seat minimises, so none ever changes sign.
"""

import math
from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.value.td.options import TdOptions

MAX_WEIGHTS = 2**28
_WIDEST_RANGE = 64
_USUAL_TABLE, _MOST_USUAL_TUPLES = 2**16, 100


class Board:
    """An observation as a grid of cells. Leading axes are planes, which combine in each cell."""

    def __init__(self, game: arena.Game, options: TdOptions) -> None:
        if game.players > 2 or game.players != game.group_size:
            raise arena.InputError(
                f"td-agent cannot play {game.name}: one value for a position serves only one "
                "player or two rivals; rl-mlp and ddqn take teams and more seats"
            )
        space = game.rules.observation
        low, high = float(space.low.min()), float(space.high.max())
        if not (high - low < _WIDEST_RANGE and low.is_integer() and high.is_integer()):
            raise arena.InputError(
                f"td-agent cannot play {game.name}: it needs a board of small whole numbers, "
                f"and these observations run from {low:g} to {high:g}"
            )
        *planes, self.rows, self.cols = 1, 1, *space.shape
        self.planes, self.cells = math.prod(planes), self.rows * self.cols
        self.lowest, self.levels = int(low), max(2, min(int(high - low) + 1, options.levels))
        self.contents: int = self.levels**self.planes
        """How many different things one cell can hold."""
        if options.gravity and (self.planes, self.levels) != (2, 2):
            raise arena.InputError("td-agent's gravity needs two planes of 0 and 1, one a player")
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


class Network(NamedTuple):
    weights: Array
    strides: Array
    """(elements, views): how far each element of the observation moves each view's index."""
    lowest: int
    levels: int
    squashed: bool
    """With two players a value is a chance of winning, from -1 to 1."""
    gamma: float
    inputs: Array
    """(seats, elements): the last observation that each seat was shown."""
    indices: Array
    """(seats, views): the weights that it reads."""


def make_network(
    game: arena.Game, board: Board, tuples: Array, gamma: float, weights: Array | None = None
) -> Network:
    """With weights of zero, unless it is given some."""
    starts, strides = board.strides(tuples)
    size = int((starts + (board.levels - 1) * strides.sum(axis=0, dtype=np.int64)).max()) + 1
    if weights is None:
        weights = np.zeros(size, np.float32)
    if weights.shape != (size,):  # Compiled code would read past the end.
        raise arena.InputError(f"this td-agent model's tables do not fit {game.name}")
    inputs = np.zeros((game.players, len(strides)), np.int32)
    squashed = game.players == 2
    return Network(weights, strides, board.lowest, board.levels, squashed, gamma, inputs, starts)


@arena.kernel
def locate(network: Network, observation: Array, seat: int, found: Array) -> None:
    """Find the weights that a position reads. Only what differs from the last one costs time."""
    inputs, indices, strides = network.inputs[seat], network.indices[seat], network.strides
    for element in range(len(inputs)):
        level = min(max(int(observation[element]) - network.lowest, 0), network.levels - 1)
        change = level - inputs[element]
        if change:
            inputs[element] = level
            for view in range(len(indices)):
                indices[view] += change * strides[element, view]
    for view in range(len(indices)):
        found[view] = indices[view]


@arena.kernel
def value(network: Network, indices: Array) -> float:
    total = 0.0
    for view in range(len(indices)):
        total += network.weights[indices[view]]
    return math.tanh(total) if network.squashed else total


@arena.kernel
def adjust(network: Network, coherence: Array, indices: Array, error: float, rate: float) -> None:
    """Temporal-coherence learning: a weight slows down as its errors begin to cancel out.

    `coherence` has a row for each weight: the sum of its errors, and the sum of their sizes.
    """
    step = rate * error / len(indices)
    for view in range(len(indices)):
        index = indices[view]
        net, gross = coherence[index, 0], coherence[index, 1]
        network.weights[index] += step * (abs(net) / gross if gross else 1.0)
        coherence[index, 0], coherence[index, 1] = net + error, gross + abs(error)
