"""Plays the move that a search, guided by the network, visits most."""

import numpy as np
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.networks.residual import Encoding, forward, multiply_arrays
from arena_plugins.policy.alphazero.search import Exploration, Search, Simulations, most_trees

_MOST_AT_ONCE = 256  # More would only take memory.


class AlphaZeroAgent(arena.Agent):
    """By default it searches as it did in training."""

    def __init__(
        self,
        game: arena.Game,
        model: arena.Model,
        simulations: Simulations | None = None,
        exploration: Exploration | None = None,
    ) -> None:
        self.game = game
        simulations = simulations or model.options["simulations"]
        exploration = model.options["exploration"] if exploration is None else exploration
        self._search = Search(game, simulations, exploration)
        self._at_once = min(most_trees(game, simulations), _MOST_AT_ONCE)
        self._weights = model.weights
        self._encode = Encoding(game, model.options["network"] == "conv")
        self._threads = ThreadpoolController()

    def act(self, batch: arena.Batch) -> Array:
        parts = np.array_split(np.arange(len(batch)), -(-len(batch) // self._at_once))
        with self._threads.limit(limits=1):  # Threads would vary the rounding.
            found = [self._search.run(batch.states, self.evaluate, rows=rows) for rows in parts]
        return np.concatenate([each.best for each in found])

    def evaluate(self, observations: Array, seats: Array) -> tuple[Array, Array]:
        logits, values = forward(self._weights, self._encode(observations, seats), multiply_arrays)
        return logits, np.tanh(values)
