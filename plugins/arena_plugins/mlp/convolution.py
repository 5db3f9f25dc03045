"""ReLU convolutions before an MLP. Their weights come first in the flat vector.

A stack of them is an array with a row for each: the planes, rows and columns that it reads, and
its filters' number, side and stride. There is no padding.
"""

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array
from arena_plugins.common.pictures import plane_shape
from arena_plugins.mlp.network import widths

NO_CONVOLUTIONS = np.zeros((0, 6), np.int64)
_SIDE = 3
_LARGE_GRID = 20  # From this many cells a side, a layer reads patches that do not overlap.


def plan_convolutions(space: Box, channels: str, history: int) -> tuple[Array, int]:
    """The stack, and how many values it leaves for the MLP."""
    if widths(channels) and len(space.shape) < 2:
        raise arena.InputError(
            f"channels={channels} needs a board or a picture, "
            f"not observations of shape {space.shape}"
        )
    planes, rows, cols = plane_shape(space)
    planes, stack = history * planes, []
    for filters in widths(channels):
        side = min(_SIDE, rows, cols)
        stride = side if max(rows, cols) >= _LARGE_GRID else 1
        stack.append((planes, rows, cols, filters, side, stride))
        planes, rows, cols = filters, (rows - side) // stride + 1, (cols - side) // stride + 1
    return np.array(stack, np.int64).reshape(-1, 6), planes * rows * cols


def filter_shapes(convolutions: Array) -> list[tuple[int, ...]]:
    """Each layer's weights have this shape, and are followed by a bias for each filter."""
    return [
        (planes, side, side, filters) for planes, _, _, filters, side, _ in convolutions.tolist()
    ]


def values_read(convolutions: Array) -> int:
    """By all the layers together: where in the activations the MLP's inputs begin."""
    count = 0
    for layer in range(len(convolutions)):
        count += convolutions[layer, 0] * convolutions[layer, 1] * convolutions[layer, 2]
    return count


@arena.kernel
def convolve_lanes(weights: Array, convolutions: Array, activations: Array) -> int:
    """Run a network in each column of both arrays, as `forward_lanes` does.

    The inputs begin `activations`, and each layer's outputs follow its inputs. Returns where in
    `weights` the MLP begins.
    """
    first = source = 0
    for layer in range(len(convolutions)):
        planes, rows, cols, filters, side, stride = convolutions[layer]
        unit = target = source + planes * rows * cols
        for channel in range(filters):
            for top in range(0, rows - side + 1, stride):
                for left in range(0, cols - side + 1, stride):
                    corner, weight = source + top * cols + left, first + channel
                    for lane in range(activations.shape[1]):
                        activations[unit, lane] = 0
                    for plane in range(planes):
                        for row in range(plane * rows, plane * rows + side):
                            for cell in range(corner + row * cols, corner + row * cols + side):
                                _add_product(activations, unit, cell, weights, weight)
                                weight += filters
                    for lane in range(activations.shape[1]):
                        biased = activations[unit, lane] + weights[weight, lane]
                        activations[unit, lane] = max(biased, np.float32(0))
                    unit += 1
        first, source = first + (planes * side * side + 1) * filters, target
    return first


def _add_product(activations: Array, unit: int, cell: int, weights: Array, weight: int) -> None:
    # Unsigned indices need no check for wrapping around, so the loop vectorises.
    total, value, factor = np.uint64(unit), np.uint64(cell), np.uint64(weight)
    for lane in range(activations.shape[1]):
        activations[total, lane] += activations[value, lane] * weights[factor, lane]
