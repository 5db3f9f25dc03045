"""Plays the best legal action by an MLP's outputs, or the continuous action that they encode."""

import math
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array, Game
from arena_plugins.mlp.network import forward_one


class Policy(NamedTuple):
    """Everything about a policy but its weights, in a form that kernels can take."""

    sizes: Array
    scaling: Array
    """See `Normaliser.scaling`."""
    bounds: Array
    """The low and the high corner of a continuous action. No columns if actions are discrete."""


def make_policy(game: Game, sizes: Array, scaling: Array) -> Policy:
    space = game.rules.actions
    corners = arena.finite_bounds(space) if isinstance(space, Box) else np.zeros((2, 0))
    return Policy(sizes, scaling, np.array(corners).reshape(2, -1))


def blank_actions(game: Game, count: int) -> Array:
    shape = game.rules.actions.shape or ()
    return np.zeros((count, *shape), np.int64 if game.discrete else np.float64)


def model_weights(policy: Policy, weights: Array) -> dict[str, Array]:
    return {"weights": weights, "sizes": policy.sizes, "scaling": policy.scaling}


class Population(arena.Agent):
    """Several sets of weights: the game in row `i` is played by `weights[owners[i]]`."""

    def __init__(self, game: Game, policy: Policy, weights: Array, owners: Array | None) -> None:
        self.game = game
        self._policy = policy
        self._weights = weights
        self._owners = owners
        self._inputs = int(policy.sizes[0])
        self._remembers = self._inputs > policy.scaling.shape[1]

    def act(self, batch: arena.Batch) -> Array:
        count = len(batch)
        windows = np.zeros((count, self._inputs), np.float32)
        if self._remembers:
            for window, memory in zip(windows, batch.memory, strict=True):
                window[:] = memory.get("window", 0)
                memory["window"] = window
        owners = np.zeros(count, np.int64) if self._owners is None else self._owners[batch.rows]
        actions = blank_actions(self.game, count)
        seen, chosen = batch.observations.reshape(count, -1), actions.reshape(count, -1)
        _act(*self._policy, self._weights, owners, windows, seen, batch.legal, chosen)
        return actions


class MlpAgent(Population):
    def __init__(self, game: Game, model: arena.Model) -> None:
        policy = make_policy(game, model.weights["sizes"], model.weights["scaling"])
        super().__init__(game, policy, model.weights["weights"][None], owners=None)


@arena.kernel
def _act(
    sizes: Array,
    scaling: Array,
    bounds: Array,
    weights: Array,
    owners: Array,
    windows: Array,
    observations: Array,
    legal: Array,
    actions: Array,
) -> None:
    activations = np.empty(sizes.sum(), np.float32)
    for index in range(len(actions)):
        remember(scaling, windows[index], observations[index])
        for unit in range(sizes[0]):
            activations[unit] = windows[index, unit]
        first = forward_one(weights[owners[index]], sizes, activations)
        decide(bounds, activations[first:], legal[index], actions[index])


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
