"""Agents that do not think: the floor for every table."""

import functools

import numpy as np

import arena


class Random(arena.Agent):
    reflex = staticmethod(arena.random_action)

    def act(self, batch: arena.Batch) -> arena.Array:
        return batch.random_actions()


class RandomStatic(arena.Agent):
    def act(self, batch: arena.Batch) -> arena.Array:
        actions = np.empty(len(batch), np.int64)
        _first_legal(batch.legal, _order(batch.run_key, self.game.action_count), actions)
        return actions


@functools.lru_cache
def _order(key: int, count: int) -> arena.Array:
    return np.random.default_rng(key).permutation(count)


@arena.kernel
def _first_legal(legal: arena.Array, order: arena.Array, actions: arena.Array) -> None:
    for game in range(len(actions)):
        for rank in range(len(order)):
            actions[game] = order[rank]
            if legal[game, order[rank]]:
                break
