"""A ReLU network whose weights are one flat float32 vector: each layer's matrix, then its bias."""

import math
import re
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

import arena
from arena import Array

MAX_WEIGHTS = 20_000_000


def _check_widths(text: str) -> str:
    if not re.fullmatch(r"0|[1-9]\d{0,3}(x[1-9]\d{0,3}){0,7}", text):
        raise ValueError("should be up to 8 widths below 10000, such as 64x64, or 0 for none")
    return text


Hidden = Annotated[str, AfterValidator(_check_widths)]


def widths(text: str) -> list[int]:
    return [int(width) for width in text.split("x") if width != "0"]


def layer_sizes(game: arena.Game, hidden: str, history: int = 1) -> Array:
    return sizes_from(history * math.prod(game.rules.observation.shape), game, hidden)


def sizes_from(inputs: int, game: arena.Game, hidden: str) -> Array:
    outputs = game.action_count or math.prod(game.rules.actions.shape or ())
    sizes = np.array([inputs, *widths(hidden), outputs], np.int64)
    if (count := weight_count(sizes)) > MAX_WEIGHTS:
        raise arena.InputError(
            f"hidden={hidden} makes {count:,} weights; the limit is {MAX_WEIGHTS:,}"
        )
    return sizes


def weight_count(sizes: Array) -> int:
    return int((sizes[:-1] + 1) @ sizes[1:])


def layers(weights: Array, sizes: Array) -> list[tuple[Array, Array]]:
    """Each layer's (inputs, outputs) matrix and its bias, as views into `weights`."""
    views, start = [], 0
    for inputs, outputs in pairwise(sizes.tolist()):
        block = weights[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        views.append((block[:-1], block[-1]))
        start += block.size
    return views


def initial_weights(sizes: Array, rng: np.random.Generator) -> Array:
    """The last layer starts small, so that no action is preferred strongly at first."""
    weights = np.zeros(weight_count(sizes), np.float32)
    for matrix, _ in layers(weights, sizes):
        matrix[:] = rng.normal(0, math.sqrt(1 / len(matrix)), matrix.shape)
    layers(weights, sizes)[-1][0][:] *= 0.1
    return weights


def forward_one(weights: Array, sizes: Array, activations: Array) -> int:
    """Run one input, which begins `activations`. Returns where in it the outputs begin.

    Unlike a matrix product, this gives the same bits whatever else is in the batch.
    """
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


def forward(weights: Array, sizes: Array, inputs: Array) -> list[Array]:
    """Every layer's activations for a batch, the inputs first and the outputs last."""
    activations = [inputs]
    for index, (matrix, bias) in enumerate(layers(weights, sizes), 2):
        values = activations[-1] @ matrix
        values += bias
        activations.append(values if index == len(sizes) else np.maximum(values, 0, out=values))
    return activations


def backward(weights: Array, sizes: Array, activations: list[Array], errors: Array) -> Array:
    """The gradient of a loss whose derivative with respect to the outputs is `errors`."""
    gradient = np.empty_like(weights)
    steps = zip(layers(weights, sizes), layers(gradient, sizes), activations[:-1], strict=True)
    for (matrix, _), (matrix_gradient, bias_gradient), inputs in reversed(list(steps)):
        np.matmul(inputs.T, errors, out=matrix_gradient)
        errors.sum(axis=0, out=bias_gradient)
        if inputs is not activations[0]:
            errors = errors @ matrix.T
            errors *= inputs > 0
    return gradient


def input_gradient(weights: Array, sizes: Array, activations: list[Array]) -> Array:
    """For each row, the gradient of the sum of the outputs with respect to the inputs."""
    first, *later = (matrix for matrix, _ in layers(weights, sizes))
    slopes = np.ones_like(activations[-1])
    for matrix, inputs in zip(reversed(later), reversed(activations[1:-1]), strict=True):
        slopes = slopes @ matrix.T
        slopes *= inputs > 0
    return slopes @ first.T
