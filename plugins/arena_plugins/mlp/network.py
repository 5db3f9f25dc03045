"""A ReLU network whose weights are one flat float32 vector: each layer's matrix, then its bias."""

import math
import re
from itertools import pairwise
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import AfterValidator

import arena
from arena import Array

MAX_WEIGHTS = 20_000_000
_WIDE = 32
Index: TypeAlias = Any  # A `np.uint64`, whose arithmetic the type stubs cannot follow.


def _check_hidden(text: str) -> str:
    if not re.fullmatch(r"0|[1-9]\d{0,3}(x[1-9]\d{0,3}){0,7}", text):
        raise ValueError("should be up to 8 widths below 10000, such as 64x64, or 0 for none")
    return text


Hidden = Annotated[str, AfterValidator(_check_hidden)]


def layer_sizes(game: arena.Game, hidden: str, history: int = 1) -> Array:
    inputs = history * math.prod(game.rules.observation.shape)
    outputs = game.action_count or math.prod(game.rules.actions.shape or ())
    sizes = np.array([inputs, *filter(None, map(int, hidden.split("x"))), outputs], np.int64)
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
    # Unsigned indices need no check for wrapping around. Slices would be counted references.
    start = source = np.uint64(0)
    for layer in range(len(sizes) - 1):
        inputs, outputs = np.uint64(sizes[layer]), np.uint64(sizes[layer + 1])
        target, bias = source + inputs, start + inputs * outputs
        if outputs < _WIDE:
            _sum_by_output(weights, start, activations, source, inputs, outputs)
        else:
            _sum_by_input(weights, start, activations, source, inputs, outputs)
        floor = np.float32(0 if layer < len(sizes) - 2 else -np.inf)
        for out in range(outputs):
            activations[target + out] = max(activations[target + out] + weights[bias + out], floor)
        start, source = bias + outputs, target
    return int(source)


def _sum_by_output(
    weights: Array, start: Index, activations: Array, source: Index, inputs: Index, outputs: Index
) -> None:
    """Two outputs at a time, in registers: the quicker order for a narrow layer."""
    for first in range(0, np.int64(outputs), 2):
        left, right = np.uint64(first), np.uint64(min(first + 1, np.int64(outputs) - 1))
        left_sum = right_sum = np.float32(0)
        for into in range(inputs):
            row = start + into * outputs
            left_sum += activations[source + into] * weights[row + left]
            right_sum += activations[source + into] * weights[row + right]
        activations[source + inputs + left] = left_sum
        activations[source + inputs + right] = right_sum


def _sum_by_input(
    weights: Array, start: Index, activations: Array, source: Index, inputs: Index, outputs: Index
) -> None:
    """One input at a time, which vectorises and skips the many inputs that are zero."""
    target = source + inputs
    for out in range(outputs):
        activations[target + out] = 0
    for into in range(inputs):
        value, row = activations[source + into], start + into * outputs
        if value != 0:
            for out in range(outputs):
                activations[target + out] += value * weights[row + out]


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
