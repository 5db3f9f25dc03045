"""Compiled forward passes, for play: an input gives the same bits whatever else is in its batch."""

import numpy as np

import arena
from arena import Array


def forward_one(weights: Array, sizes: Array, activations: Array) -> int:
    """Run one input, which begins `activations`. Returns where in it the outputs begin."""
    # Unsigned indices need no check for wrapping around, so the inner loops vectorise.
    row = source = np.uint64(0)
    for layer in range(len(sizes) - 1):
        inputs, outputs = np.uint64(sizes[layer]), np.uint64(sizes[layer + 1])
        target, floor = source + inputs, _floor(sizes, layer)
        for out in range(outputs):
            activations[target + out] = 0
        for into in range(inputs):
            value = activations[source + into]
            if value != 0:
                for out in range(outputs):
                    activations[target + out] += value * weights[row + out]
            row += outputs
        for out in range(outputs):
            activations[target + out] = max(activations[target + out] + weights[row + out], floor)
        row, source = row + outputs, target
    return int(np.int64(source))  # To Numba, `int` alone would leave it unsigned.


@arena.kernel
def forward_each(weights: Array, sizes: Array, inputs: Array) -> Array:
    """The outputs of `forward_one` for each row of `inputs`."""
    activations = np.empty(sizes.sum(), np.float32)
    outputs = np.empty((len(inputs), sizes[-1]), np.float32)
    for row in range(len(inputs)):
        for unit in range(sizes[0]):
            activations[unit] = inputs[row, unit]
        first = forward_one(weights, sizes, activations)
        for unit in range(sizes[-1]):
            outputs[row, unit] = activations[first + unit]
    return outputs


@arena.kernel
def forward_lanes(weights: Array, sizes: Array, activations: Array) -> int:
    """`forward_one` for many networks at once, one a column of both arrays, with the same bits.

    A small network cannot fill the processor's vector registers, but a row of them can.
    """
    row = source = np.uint64(0)
    lanes = activations.shape[1]
    for layer in range(len(sizes) - 1):
        inputs, outputs = np.uint64(sizes[layer]), np.uint64(sizes[layer + 1])
        target, floor = source + inputs, _floor(sizes, layer)
        for out in range(outputs):
            unit, bias = target + out, row + inputs * outputs + out
            for lane in range(lanes):
                activations[unit, lane] = 0
            for into in range(inputs):
                value, weight = source + into, row + into * outputs + out
                for lane in range(lanes):
                    activations[unit, lane] += activations[value, lane] * weights[weight, lane]
            for lane in range(lanes):
                activations[unit, lane] = max(activations[unit, lane] + weights[bias, lane], floor)
        row, source = row + inputs * outputs + outputs, target
    return int(np.int64(source))


def _floor(sizes: Array, layer: int) -> np.float32:
    """Hidden layers are ReLU, and the last is linear."""
    return np.float32(0 if layer < len(sizes) - 2 else -np.inf)
