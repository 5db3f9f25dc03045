"""Plays by a linear map of what the world model sees and remembers."""

from collections.abc import Callable

import numpy as np

import arena
from arena import Array
from arena_plugins.evolution.world_model.world import World, WorldOptions
from arena_plugins.networks.layers import Network, output_count
from arena_plugins.networks.policy import Policy
from arena_plugins.networks.torch_modules import keep_states, recall_states
from arena_plugins.networks.torch_runtime import in_tiles, load_for_play


def controller_network(game: arena.Game, world: World) -> Network:
    return Network([world.features, output_count(game)])


class Controllers(arena.Agent):
    """The game in row `i` is played by `weights[i]`, or all of them by the only one."""

    def __init__(
        self, game: arena.Game, world: World, weights: Array, run: Callable[..., Array]
    ) -> None:
        self.game = game
        self._world = world
        self._weights = weights
        self._run = run
        unscaled = np.array([[0], [1]], np.float32).repeat(world.features, axis=1)
        self._policy = Policy(game, controller_network(game, world), unscaled)

    def act(self, batch: arena.Batch) -> Array:
        dynamics = self._world.dynamics
        latents = self._run(self._world.vision.encoder.describe, batch.observations)
        states = recall_states(batch, dynamics.lstm.state_size)
        features = np.hstack([latents, states[:, : dynamics.lstm.state_size // 2]])
        actions = self._policy.act(self._weights, batch.rows % len(self._weights), batch, features)
        keep_states(batch, self._run(dynamics.step, latents, actions, states))
        return actions


class WorldModelAgent(Controllers):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        options = WorldOptions(**model.options)
        world = load_for_play(lambda: World(game, options), model.weights, "world")
        super().__init__(game, world, model.weights["controller"][None], in_tiles)
