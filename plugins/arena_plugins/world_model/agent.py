"""Plays by a linear map of what the world model sees and remembers."""

from collections.abc import Callable

import numpy as np

import arena
from arena import Array
from arena_plugins.deep.lstm import keep_states, recall_states
from arena_plugins.deep.tiles import in_tiles, load_for_play
from arena_plugins.mlp.inference import forward_one
from arena_plugins.mlp.network import output_count
from arena_plugins.mlp.policy import blank_actions, decide, make_policy
from arena_plugins.world_model.options import WorldOptions
from arena_plugins.world_model.world import World


def controller_sizes(game: arena.Game, world: World) -> Array:
    """A controller is an MLP with no hidden layer."""
    return np.array([world.features, output_count(game)])


class Controllers(arena.Agent):
    """The game in row `i` is played by `weights[i]`, or all of them by the only one."""

    def __init__(
        self, game: arena.Game, world: World, weights: Array, run: Callable[..., Array]
    ) -> None:
        self.game = game
        self._world = world
        self._weights = weights
        self._run = run
        self._sizes = controller_sizes(game, world)
        self._bounds = make_policy(game, self._sizes, scaling=np.zeros((2, 0))).bounds

    def act(self, batch: arena.Batch) -> Array:
        dynamics = self._world.dynamics
        latents = self._run(self._world.vision.encoder.describe, batch.observations)
        states = recall_states(batch, dynamics.lstm.state_size)
        actions = self._choose(batch, np.hstack([latents, states])[:, : self._world.features])
        keep_states(batch, self._run(dynamics.step, latents, actions, states))
        return actions

    def _choose(self, batch: arena.Batch, features: Array) -> Array:
        actions, owners = blank_actions(self.game, len(batch)), batch.rows % len(self._weights)
        features, chosen = np.ascontiguousarray(features), actions.reshape(len(batch), -1)
        _control(self._weights, owners, self._sizes, self._bounds, features, batch.legal, chosen)
        return actions


class WorldModelAgent(Controllers):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        options = WorldOptions(**model.options)
        world = load_for_play(lambda: World(game, options), model.weights, "world")
        super().__init__(game, world, model.weights["controller"][None], in_tiles)


@arena.kernel
def _control(
    weights: Array,
    owners: Array,
    sizes: Array,
    bounds: Array,
    features: Array,
    legal: Array,
    actions: Array,
) -> None:
    activations = np.empty(sizes.sum(), np.float32)
    for row in range(len(actions)):
        for unit in range(sizes[0]):
            activations[unit] = features[row, unit]
        first = forward_one(weights[owners[row]], sizes, activations)
        decide(bounds, activations[first:], legal[row], actions[row])
