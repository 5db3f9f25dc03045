"""Looks each position up in the table."""

import numpy as np

import arena
from arena import Array


class TableAgent(arena.Agent):
    """Plays the best legal action that training tried, and at random where it tried none."""

    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        self.game = game
        self._keys, self._values = model.weights["keys"], model.weights["values"]

    def act(self, batch: arena.Batch) -> Array:
        keys = state_keys(batch.observations, batch.players)
        rows = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        known = self._keys[rows] == keys
        values = np.where(batch.legal & known[:, None], self._values[rows], -np.inf)
        return np.where(values.max(axis=1) > -np.inf, values.argmax(axis=1), batch.random_actions())


def state_keys(observations: Array, seats: Array) -> Array:
    """A 62-bit hash of each observation with its mover's seat. Models hold these."""
    flat = np.ascontiguousarray(observations).reshape(len(seats), -1)
    return _hash_rows(flat.view(np.uint8), seats.astype(np.int64))


@arena.kernel
def _hash_rows(rows: Array, keys: Array) -> Array:
    for row in range(len(rows)):
        for index in range(rows.shape[1]):
            keys[row] = arena.derive_key(keys[row], rows[row, index])
    return keys
