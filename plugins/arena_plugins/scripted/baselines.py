"""Agents that do not think: the floor for every table."""

import numpy as np

import arena


class Random(arena.Agent):
    reflex = staticmethod(arena.random_action)

    def act(self, batch: arena.Batch) -> arena.Array:
        return batch.random_actions()


class RandomStatic(arena.Agent):
    def act(self, batch: arena.Batch) -> arena.Array:
        order = np.random.default_rng(batch.run_key).permutation(self.game.action_count)
        return order[batch.legal[:, order].argmax(axis=1)]
