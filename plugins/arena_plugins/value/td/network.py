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
from arena_plugins.value.board import Board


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
