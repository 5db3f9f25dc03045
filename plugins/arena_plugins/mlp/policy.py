"""Plays the best legal action by an MLP's outputs, or the continuous action that they encode."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array, Game
from arena_plugins.mlp.convolution import NO_CONVOLUTIONS, convolve_lanes, values_read
from arena_plugins.mlp.inference import forward_one


class Policy(NamedTuple):
    """Everything about a policy but its weights, in a form that kernels can take."""

    sizes: Array
    scaling: Array
    """See `Normaliser.scaling`."""
    bounds: Array
    """The low and the high corner of a continuous action. No columns if actions are discrete."""
    convolutions: Array


def make_policy(
    game: Game, sizes: Array, scaling: Array, convolutions: Array = NO_CONVOLUTIONS
) -> Policy:
    space = game.rules.actions
    corners = arena.finite_bounds(space) if isinstance(space, Box) else np.zeros((2, 0))
    return Policy(sizes, scaling, np.array(corners).reshape(2, -1), convolutions)


def blank_actions(game: Game, count: int) -> Array:
    shape = game.rules.actions.shape or ()
    return np.zeros((count, *shape), np.int64 if game.discrete else np.float64)


def model_weights(policy: Policy, weights: Array) -> dict[str, Array]:
    """`weights` is one vector, or a row for each seat."""
    arrays = {"weights": weights, "sizes": policy.sizes, "scaling": policy.scaling}
    return arrays | ({"convolutions": policy.convolutions} if len(policy.convolutions) else {})


class Population(arena.Agent):
    """Several sets of weights: the game in row `i` is played by `weights[owners[i]]`.

    Without `owners`, there is one set for each seat, or one for all.
    """

    def __init__(self, game: Game, policy: Policy, weights: Array, owners: Array | None) -> None:
        self.game = game
        self._policy = policy
        self._weights = weights
        self._owners = owners
        self._inputs = input_count(policy.sizes, policy.convolutions)
        self._remembers = self._inputs > policy.scaling.shape[1]

    def act(self, batch: arena.Batch) -> Array:
        count = len(batch)
        windows = np.zeros((count, self._inputs), np.float32)
        if self._remembers:
            for window, memory in zip(windows, batch.memory, strict=True):
                window[:] = memory.get("window", 0)
                memory["window"] = window
        owners = self._owners_of(batch)
        actions = blank_actions(self.game, count)
        seen, chosen = batch.observations.reshape(count, -1), actions.reshape(count, -1)
        _act(*self._policy, self._weights, owners, windows, seen, batch.legal, chosen)
        return actions

    def _owners_of(self, batch: arena.Batch) -> Array:
        if self._owners is not None:
            return self._owners[batch.rows]
        return batch.players if len(self._weights) > 1 else np.zeros(len(batch), np.int64)


class MlpAgent(Population):
    def __init__(self, game: Game, model: arena.Model) -> None:
        arrays = model.weights
        convolutions = arrays.get("convolutions", NO_CONVOLUTIONS)
        policy = make_policy(game, arrays["sizes"], arrays["scaling"], convolutions)
        super().__init__(game, policy, np.atleast_2d(arrays["weights"]), owners=None)


@arena.kernel
def _act(
    sizes: Array,
    scaling: Array,
    bounds: Array,
    convolutions: Array,
    weights: Array,
    owners: Array,
    windows: Array,
    observations: Array,
    legal: Array,
    actions: Array,
) -> None:
    activations = np.empty(values_read(convolutions) + sizes.sum(), np.float32)
    for index in range(len(actions)):
        remember(scaling, windows[index], observations[index])
        first = run_alone(weights[owners[index]], sizes, convolutions, windows[index], activations)
        decide(bounds, activations[first:], legal[index], actions[index])


@arena.kernel
def run_alone(
    weights: Array, sizes: Array, convolutions: Array, inputs: Array, activations: Array
) -> int:
    """One network on one input. Returns where in `activations` the outputs begin."""
    for unit in range(len(inputs)):
        activations[unit] = inputs[unit]
    if len(convolutions) == 0:
        return forward_one(weights, sizes, activations)
    used = convolve_lanes(weights.reshape(-1, 1), convolutions, activations.reshape(-1, 1))
    read = values_read(convolutions)
    return read + forward_one(weights[used:], sizes, activations[read:])


def input_count(sizes: Array, convolutions: Array) -> int:
    return int(values_read(convolutions[:1]) if len(convolutions) else sizes[0])


@arena.kernel
def remember(scaling: Array, window: Array, observation: Array) -> None:
    """Put a normalised observation at the front of `window`, pushing the older ones back."""
    size = len(observation)
    for index in range(len(window) - 1, size - 1, -1):
        window[index] = window[index - size]
    for index in range(size):
        window[index] = (np.float32(observation[index]) - scaling[0, index]) * scaling[1, index]


def decide(bounds: Array, outputs: Array, mask: Array, action: Array) -> None:
    """Write into the flat `action`, which has one element if actions are discrete."""
    for index in range(bounds.shape[1]):
        low, high = bounds[0, index], bounds[1, index]
        action[index] = low + (high - low) * (math.tanh(outputs[index]) + 1) / 2
    best = -1
    for index in range(len(mask)):
        if mask[index] and (best < 0 or outputs[index] > outputs[best]):
            best = index
    if best >= 0:
        action[0] = best
