"""Compiled forward passes, for play: an input gives the same bits whatever else is in its batch.

To them a network is a list of matrix products: one for each dense layer, and one for each place
of a convolution. So they know nothing of strides or padding.
"""

import math
from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.networks.layers import Network

# The columns of `Layout.products`. They are unsigned, as such indices need no check for wrapping
# around, which lets the inner loops vectorise.
_FIRST_WEIGHT, _INPUTS, _OUTPUTS, _FIRST_SOURCE, _FIRST_TARGET = range(5)


class Layout(NamedTuple):
    """Where each product reads and writes in the activations, which must start as zeros.

    They hold the inputs, a zero that stands for all padding, and each product's results in turn.
    """

    products: Array
    sources: Array
    """The activation that each input of each product is."""
    inputs: int
    first_output: int
    activations: int


def lay_out(network: Network) -> Layout:
    zero = math.prod(network.inputs)
    units = np.arange(zero).reshape(network.inputs[0], -1)  # Activations, by plane and cell.
    products, sources = [], []
    weight, source, target = 0, 0, zero + 1
    for index, (inputs, outputs) in enumerate(network.matrices):
        if index < len(network.convolutions):
            padded = np.column_stack([units, np.full(len(units), zero)])  # `PADDING` is the last.
            units = padded[:, network.convolutions[index].windows()].swapaxes(0, 1)
        sources.append(units.ravel())
        places = units.size // inputs
        units = target + np.arange(places * outputs).reshape(places, outputs).T
        for _ in range(places):
            products.append((weight, inputs, outputs, source, target))
            source, target = source + inputs, target + outputs
        weight += (inputs + 1) * outputs
    tables = np.array(products, np.uint64), np.concatenate(sources).astype(np.uint32)
    return Layout(*tables, zero, target - network.sizes[-1], target)


@arena.kernel
def forward_one(weights: Array, layout: Layout, inputs: Array, activations: Array) -> None:
    """One network on one input."""
    products, sources = layout.products, layout.sources
    for unit in range(len(inputs)):
        activations[unit] = inputs[unit]
    for index in range(len(products)):
        row, source = products[index, _FIRST_WEIGHT], products[index, _FIRST_SOURCE]
        target, outputs = products[index, _FIRST_TARGET], products[index, _OUTPUTS]
        floor = np.float32(0 if index < len(products) - 1 else -np.inf)
        for out in range(outputs):
            activations[target + out] = 0
        for into in range(products[index, _INPUTS]):
            value = activations[sources[source + into]]
            if value != 0:
                for out in range(outputs):
                    activations[target + out] += value * weights[row + out]
            row += outputs
        for out in range(outputs):
            activations[target + out] = max(activations[target + out] + weights[row + out], floor)


@arena.kernel
def forward_rows(weights: Array, layout: Layout, inputs: Array) -> Array:
    """One network's outputs for each row of `inputs`."""
    activations = np.zeros(layout.activations, np.float32)
    outputs = np.empty((len(inputs), layout.activations - layout.first_output), np.float32)
    for row in range(len(inputs)):
        forward_one(weights, layout, inputs[row], activations)
        for unit in range(outputs.shape[1]):
            outputs[row, unit] = activations[layout.first_output + unit]
    return outputs


@arena.kernel
def forward_columns(weights: Array, layout: Layout, activations: Array) -> None:
    """`forward_one` with the same bits, for a network and its inputs in each column of both arrays.

    A small network cannot fill the processor's vector registers, but a row of them can.
    """
    products, sources, columns = layout.products, layout.sources, activations.shape[1]
    for index in range(len(products)):
        row, source = products[index, _FIRST_WEIGHT], products[index, _FIRST_SOURCE]
        inputs, outputs = products[index, _INPUTS], products[index, _OUTPUTS]
        floor = np.float32(0 if index < len(products) - 1 else -np.inf)
        for out in range(outputs):
            unit, bias = products[index, _FIRST_TARGET] + out, row + inputs * outputs + out
            for each in range(columns):
                activations[unit, each] = 0
            for into in range(inputs):
                value, weight = sources[source + into], row + into * outputs + out
                for each in range(columns):
                    activations[unit, each] += activations[value, each] * weights[weight, each]
            for each in range(columns):
                activations[unit, each] = max(activations[unit, each] + weights[bias, each], floor)
