"""Plays the legal action of the highest value."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

import arena
from arena import Array
from arena_plugins.networks.compiled import forward_rows, lay_out
from arena_plugins.networks.layers import Network
from arena_plugins.networks.policy import best_legal
from arena_plugins.value.dqn.encoding import Encoding, NetworkOptions


class QAgent(arena.Agent):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        self.game = game
        self._options = NetworkOptions.of(model)
        self._encode = Encoding(game, self._options, model.weights["scaling"])
        self._network = _dense(model) if "sizes" in model.weights else self._convolutional(model)

    def act(self, batch: arena.Batch) -> Array:
        return best_legal(self.values(recent_frames(batch, self._options.frames)), batch.legal)

    def values(self, stacks: Array) -> Array:
        """Of each action, from observations of shape (games, frames, values)."""
        inputs = self._encode(stacks)
        return inputs.in_game_order(self._network(inputs.planes))

    def _convolutional(self, model: arena.Model) -> Callable[[Array], Array]:
        # torch takes seconds to load, in every worker, so only these models ask for it.
        from arena_plugins.networks.torch_runtime import in_tiles, load_for_play
        from arena_plugins.value.dqn.network import QNetwork

        build = partial(QNetwork, self.game, self._options, self._encode.shape)
        return partial(in_tiles, load_for_play(build, model.weights, "network"))


def recent_frames(batch: arena.Batch, frames: int) -> Array:
    """Each game's latest observations, as (games, frames, values). Call it once a move."""
    seen = batch.observations.reshape(len(batch), -1)
    if frames == 1:
        return seen[:, None]
    for observation, memory in zip(seen, batch.memory, strict=True):
        memory.setdefault("frames", deque([observation] * frames, frames)).append(observation)
    return np.array([memory["frames"] for memory in batch.memory])


def _dense(model: arena.Model) -> Callable[[Array], Array]:
    weights, layout = model.weights["weights"], lay_out(Network.from_arrays(model.weights))
    return lambda inputs: forward_rows(weights, layout, inputs.reshape(len(inputs), -1))
