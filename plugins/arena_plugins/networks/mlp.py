"""Trains a dense network in NumPy: matrix products forwards and backwards, and Adam."""

import math

import numpy as np

import arena
from arena import Array
from arena_plugins.networks.layers import Network

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999


def forward(weights: Array, network: Network, inputs: Array) -> list[Array]:
    """Every layer's activations for a batch, the inputs first and the outputs last."""
    activations, layers = [inputs], network.split(weights)
    for index, (matrix, bias) in enumerate(layers, 1):
        values = activations[-1] @ matrix
        values += bias
        activations.append(values if index == len(layers) else np.maximum(values, 0, out=values))
    return activations


def backward(weights: Array, network: Network, activations: list[Array], errors: Array) -> Array:
    """The gradient of a loss whose derivative with respect to the outputs is `errors`."""
    gradient = np.empty_like(weights)
    steps = zip(network.split(weights), network.split(gradient), activations[:-1], strict=True)
    for (matrix, _), (matrix_gradient, bias_gradient), inputs in reversed(list(steps)):
        np.matmul(inputs.T, errors, out=matrix_gradient)
        errors.sum(axis=0, out=bias_gradient)
        if inputs is not activations[0]:
            errors = errors @ matrix.T
            errors *= inputs > 0
    return gradient


def input_gradient(weights: Array, network: Network, activations: list[Array]) -> Array:
    """For each row, the gradient of the sum of the outputs with respect to the inputs."""
    first, *later = (matrix for matrix, _ in network.split(weights))
    slopes = np.ones_like(activations[-1])
    for matrix, inputs in zip(reversed(later), reversed(activations[1:-1]), strict=True):
        slopes = slopes @ matrix.T
        slopes *= inputs > 0
    return slopes @ first.T


class Adam:
    """Over one flat vector."""

    def __init__(self, size: int) -> None:
        self._moments = np.zeros((2, size), np.float32)
        self._count = np.zeros((), np.int64)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {"adam.moments": self._moments, "adam.count": self._count}

    def descend(self, weights: Array, gradient: Array, rate: float) -> None:
        self._count += 1
        count = int(self._count)
        unbiased = rate * math.sqrt(1 - _SQUARE_DECAY**count) / (1 - _MEAN_DECAY**count)
        _update(weights, gradient, self._moments[0], self._moments[1], np.float32(unbiased))


@arena.kernel
def _update(weights: Array, gradient: Array, mean: Array, square: Array, rate: np.float32) -> None:
    # The tiny terms keep a dead unit's moments from decaying into subnormals, which are slow.
    tiny, mean_rate = np.float32(1e-18), np.float32(1 - _MEAN_DECAY)
    square_rate = np.float32(1 - _SQUARE_DECAY)
    for index in range(len(weights)):
        slope = gradient[index]
        mean[index] += mean_rate * (slope + tiny - mean[index])
        square[index] += square_rate * (slope * slope + tiny - square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(square[index]) + np.float32(1e-8))


class Mlp:
    """Weights with their target network and their optimiser.

    At these sizes torch spends longer on each call than NumPy does on the arithmetic.
    """

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self.network = network
        self.weights = network.initial_weights(rng)
        self.target = self.weights.copy()
        self._adam = Adam(len(self.weights))

    def activations(self, inputs: Array) -> list[Array]:
        return forward(self.weights, self.network, inputs)

    def target_outputs(self, inputs: Array) -> Array:
        return forward(self.target, self.network, inputs)[-1]

    def descend(self, activations: list[Array], errors: Array, rate: float) -> None:
        """`errors` is the derivative of each row's loss with respect to its outputs."""
        gradient = backward(self.weights, self.network, activations, errors / len(errors))
        self._adam.descend(self.weights, gradient, rate)

    def arrays(self, prefix: str = "") -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        own = {"online": self.weights, "target": self.target, **self._adam.arrays()}
        return {prefix + name: array for name, array in own.items()}
