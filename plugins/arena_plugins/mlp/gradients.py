"""Forward and backward passes by matrix products, for learning."""

import numpy as np

from arena import Array
from arena_plugins.mlp.network import layers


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
