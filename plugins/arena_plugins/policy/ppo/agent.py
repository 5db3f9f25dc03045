"""Plays the likeliest action, or with `stochastic` draws one from the policy."""

import numpy as np

import arena
from arena import Array
from arena_plugins.networks.compiled import forward_rows
from arena_plugins.networks.policy import MlpAgent


class PpoAgent(MlpAgent):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        super().__init__(game, model)
        self._stochastic = model.options["stochastic"]

    def act(self, batch: arena.Batch) -> Array:
        if not self._stochastic:
            return super().act(batch)
        inputs = self._policy.normalise(self._policy.see(batch).reshape(len(batch), 1, -1))
        logits = forward_rows(self._weights[0], self._policy.layout, inputs)
        return draw_actions(logits, batch.legal, batch.keys)


@arena.kernel
def draw_actions(logits: Array, legal: Array, keys: Array) -> Array:
    """A legal action for each row, by the softmax of its logits: the Gumbel-max trick."""
    actions = np.zeros(len(logits), np.int64)
    for row in range(len(logits)):
        best = -np.inf
        for action in range(logits.shape[1]):
            if legal[row, action]:
                uniform = ((arena.derive_key(keys[row], action) >> 10) + 0.5) / 2**52
                value = logits[row, action] - np.log(-np.log(uniform))
                if not value <= best:  # True of a NaN too, so that the action is always legal.
                    actions[row], best = action, value
    return actions
