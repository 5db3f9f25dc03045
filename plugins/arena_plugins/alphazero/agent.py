"""Plays the move that a search, guided by the network, visits most."""

import numpy as np
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.alphazero.network import Encoder, convolve_arrays, forward
from arena_plugins.alphazero.search import Exploration, Search, Simulations, most_trees

_TILE = 16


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
        self._at_once = most_trees(game, simulations)
        self._weights = model.weights
        self._encode = Encoder(game, model.options["network"] == "conv")
        self._threads = ThreadpoolController()

    def act(self, batch: arena.Batch) -> Array:
        parts = np.array_split(np.arange(len(batch)), -(-len(batch) // self._at_once))
        with self._threads.limit(limits=1):
            found = [self._search.run(batch.states.take(rows), self.evaluate) for rows in parts]
        return np.concatenate([each.best for each in found])

    def evaluate(self, observations: Array, seats: Array) -> tuple[Array, Array]:
        """Matrix products round differently at each size and thread count, so both are fixed."""
        count = len(observations)
        inputs = np.zeros((-(-count // _TILE), _TILE, *self._encode.shape), np.float32)
        inputs.reshape(-1, *self._encode.shape)[:count] = self._encode(observations, seats)
        outputs = [forward(self._weights, tile, convolve_arrays) for tile in inputs]
        logits, values = (np.concatenate(each)[:count] for each in zip(*outputs, strict=True))
        return logits, np.tanh(values)
