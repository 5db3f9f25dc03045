"""`q-table`: Q-learning with a row of action values for each observation."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

import arena
from arena import Array
from arena_plugins.common.training import Discount, Plies, Share

_GAMES = 256
_TURNS_PER_CALL = 8
_MAX_VALUES = 100_000_000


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


class TableOptions(arena.Options):
    max_states: Annotated[int, Field(ge=1, le=10_000_000)] = 100_000
    """Training stops with an error if the game shows more."""
    gamma: Discount = 0.98
    epsilon: Share = 0.2
    """The chance of a random action."""
    decay: Share = 0.6
    """A value's nth update corrects n ** -decay of its error: all at 0, and to the mean at 1."""
    opening_plies: Plies | None = None


class TableTrainer(arena.Trainer):
    quick_steps = 500_000

    def __init__(self, training: arena.Training, options: TableOptions) -> None:
        shape = options.max_states, training.game.action_count
        if shape[0] * shape[1] > _MAX_VALUES:
            raise arena.InputError(
                f"max_states={shape[0]} of {shape[1]:,} actions each is past the limit of "
                f"{_MAX_VALUES:,} values"
            )
        self._training = training
        self._options = options
        self._games = training.environments(_GAMES, options.opening_plies)
        self._rows: dict[int, int] = {}  # By state key.
        self._values = np.zeros(shape, np.float32)
        self._updates = np.zeros(shape, np.int64)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        # Another player can steer the game anywhere, so far more of it must be seen.
        return {"epsilon": 0.6} if game.group_size > 1 else {}

    def learn(self) -> int:
        for _ in range(_TURNS_PER_CALL):
            self._play_turn()
        return _TURNS_PER_CALL * len(self._games)

    def weights(self) -> dict[str, Array]:
        table = self.checkpoint()
        order = table["keys"].argsort()
        values = np.where(table["updates"] > 0, table["values"], -np.inf)
        return {"keys": table["keys"][order], "values": values[order]}

    def start_from(self, model: arena.Model) -> None:
        keys, values = model.weights["keys"], model.weights["values"]
        tried = np.isfinite(values)  # Each counts as one update, so that it can still move.
        self.restore({"keys": keys, "values": np.where(tried, values, 0), "updates": tried})

    def checkpoint(self) -> dict[str, Array]:
        used = len(self._rows)
        keys = np.fromiter(self._rows, np.int64, used)
        return {"keys": keys, "values": self._values[:used], "updates": self._updates[:used]}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        rows = self._rows_for(checkpoint["keys"])
        self._values[rows], self._updates[rows] = checkpoint["values"], checkpoint["updates"]

    def _play_turn(self) -> None:
        options, batch = self._options, self._games.batch
        seats = batch.players
        rows = self._rows_for(state_keys(batch.observations, seats))
        exploring = self._training.rng.random(len(batch)) < options.epsilon
        greedy = self._legal_values(rows, batch.legal).argmax(axis=1)
        actions = np.where(exploring, batch.random_actions(), greedy)
        after = self._games.step(actions)

        going_on = ~after.terminated
        keys = state_keys(after.observations, seats ^ after.mover_changed)[going_on]
        future = np.zeros(len(batch))
        future[going_on] = self._legal_values(self._rows_for(keys), after.legal[going_on]).max(1)
        targets = after.rewards + options.gamma * np.where(after.mover_changed, -future, future)
        _move_values(self._values, self._updates, rows, actions, targets, options.decay)

    def _legal_values(self, rows: Array, legal: Array) -> Array:
        return np.where(legal, self._values[rows], -np.inf)

    def _rows_for(self, keys: Array) -> Array:
        """A state that is new gets the next row."""
        rows = [self._rows.setdefault(key, len(self._rows)) for key in keys.tolist()]
        if len(self._rows) > self._options.max_states:
            raise arena.InputError(
                f"q-table is for small games, and this one has over {self._options.max_states:,} "
                "states; train a new model with a higher max_states, or use a network such as "
                "rl-mlp. Any model saved so far is kept: see `arena list models`"
            )
        return np.array(rows, np.int64)


@arena.kernel
def _move_values(
    values: Array, updates: Array, rows: Array, actions: Array, targets: Array, decay: float
) -> None:
    """One at a time, since many games of a batch may be in the same state."""
    for index in range(len(rows)):
        row, action = rows[index], actions[index]
        updates[row, action] += 1
        rate = float(updates[row, action]) ** -decay
        values[row, action] += rate * (targets[index] - values[row, action])
