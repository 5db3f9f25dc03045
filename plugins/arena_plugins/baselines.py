"""Agents that do not think: the floor for every table."""

import numpy as np
from gymnasium.spaces import Box

import arena
from arena import Array
from arena_plugins.spaces import finite_bounds


class Random(arena.Agent):
    def act(self, batch: arena.Batch) -> Array:
        space = self.game.rules.actions
        if isinstance(space, Box):
            low, high = finite_bounds(space)
            return low + (high - low) * _fractions(batch.keys, low.size).reshape(-1, *low.shape)
        return _random_actions(batch.legal, batch.keys)


class RandomStatic(arena.Agent):
    def act(self, batch: arena.Batch) -> Array:
        order = np.argsort(_fractions(np.array([batch.run_key]), self.game.action_count)[0])
        return order[batch.legal[:, order].argmax(axis=1)]


@arena.kernel
def _random_actions(legal: Array, keys: Array) -> Array:
    actions = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        actions[index] = arena.random_action(legal[index], keys[index])
    return actions


@arena.kernel
def _fractions(keys: Array, count: int) -> Array:
    """`count` uniform numbers in [0, 1) for each key."""
    fractions = np.empty((len(keys), count))
    for index in range(len(keys)):
        for draw in range(count):
            fractions[index, draw] = arena.derive_key(keys[index], draw) / 2**62
    return fractions
