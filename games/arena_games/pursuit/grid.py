"""The field's geometry. A cell is the number `row * size + col`; row 0 is the top."""

import functools
from typing import NamedTuple

import numpy as np

from arena import Array

MOVES = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (0, 0))
"""Rows and columns: clockwise from up, and then staying."""
STAY, ACTIONS = 8, 9
NOWHERE = -1
FAR = 255


class Field(NamedTuple):
    walls: Array
    """(size, size) booleans."""
    targets: Array
    """(cells, actions): where a move leads, or NOWHERE."""
    distances: Array
    """(cells, cells): the fewest moves between two cells, or FAR from a wall."""
    quarters: Array
    """(4, cells): the open cells of each corner's quarter, clockwise from the top left."""


@functools.cache
def field(size: int) -> Field:
    near = 3 * size // 10
    far = size - 1 - near
    walls = np.zeros((size, size), np.bool_)
    walls[near : far + 1, [near, far]] = walls[far, near:far] = True

    cells = np.where(walls, NOWHERE, np.arange(size * size).reshape(size, size))
    padded = np.pad(cells, 1, constant_values=NOWHERE).astype(np.int16)
    shifted = [padded[1 + down :, 1 + across :][:size, :size] for down, across in MOVES]
    targets = np.stack([each.ravel() for each in shifted], axis=1)
    targets[walls.ravel()] = NOWHERE

    corner = np.zeros_like(walls)
    corner[: size // 2, : size // 2] = True
    quarters = np.array([(np.rot90(corner, -turns) & ~walls).ravel() for turns in range(4)])
    return Field(walls, targets, _distances(targets), quarters)


def _distances(targets: Array) -> Array:
    """A breadth-first search from every cell at once."""
    distances = np.full((len(targets), len(targets)), FAR, np.uint8)
    frontier, moves = np.diag(targets[:, STAY] != NOWHERE), 0
    while frontier.any():
        distances[frontier] = moves
        beside = frontier[targets] & (targets != NOWHERE)[..., None]
        frontier, moves = beside.any(axis=1) & (distances == FAR), moves + 1
    return distances
