"""An MLP with its optimiser and its target network."""

import numpy as np

from arena import Array
from arena_plugins.mlp.adam import Adam
from arena_plugins.mlp.gradients import backward, forward, input_gradient
from arena_plugins.mlp.network import initial_weights


class Network:
    """At these sizes torch spends longer on each call than NumPy does on the arithmetic."""

    def __init__(self, sizes: Array, rng: np.random.Generator) -> None:
        self.sizes = sizes
        self.weights = initial_weights(sizes, rng)
        self._target = self.weights.copy()
        self._adam = Adam(len(self.weights))

    def activations(self, inputs: Array) -> list[Array]:
        """Of every layer, the outputs last."""
        return forward(self.weights, self.sizes, inputs)

    def target_outputs(self, inputs: Array) -> Array:
        return forward(self._target, self.sizes, inputs)[-1]

    def slopes(self, inputs: Array) -> Array:
        """How the sum of the outputs changes with each input."""
        return input_gradient(self.weights, self.sizes, self.activations(inputs))

    def descend(self, activations: list[Array], errors: Array, rate: float) -> None:
        """`errors` is the derivative of each row's loss with respect to its outputs."""
        gradient = backward(self.weights, self.sizes, activations, errors / len(errors))
        self._adam.descend(self.weights, gradient, rate)

    def move_target(self, share: float) -> None:
        self._target += share * (self.weights - self._target)

    def arrays(self, prefix: str) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        own = {"online": self.weights, "target": self._target, **self._adam.arrays()}
        return {f"{prefix}.{name}": array for name, array in own.items()}
