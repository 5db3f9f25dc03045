"""The last stage: controllers play the real game, and CMA-ES moves towards the better ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import arena
from arena import Array
from arena_plugins.common.limits import MAX_WEIGHTS, check_population
from arena_plugins.deep.runtime import threads
from arena_plugins.mlp.network import weight_count
from arena_plugins.world_model.agent import Controllers, controller_sizes
from arena_plugins.world_model.options import WorldOptions
from arena_plugins.world_model.search import Search
from arena_plugins.world_model.world import World

_SQUAD = 128  # Games that play as one batch. It is fixed, so any number of cores rounds alike.


class ControllerStage:
    def __init__(self, training: arena.Training, world: World, options: WorldOptions) -> None:
        size = weight_count(controller_sizes(training.game, world))
        check_population(options.population, size, MAX_WEIGHTS)
        self.search = Search(size, options.population, training.rng)
        self._training = training
        self._world = world
        self._episodes = options.episodes

    def learn(self) -> int:
        """One generation, in which all play the same seeds. Returns the number of game steps."""
        training, world, candidates = self._training, self._world, self.search.ask()
        owners = np.arange(len(candidates)).repeat(self._episodes)
        seeds = np.tile(training.seeds(self._episodes), len(candidates))
        size = min(_SQUAD, training.games_at_once)

        def play(first: int) -> tuple[Array, int]:
            squad = slice(first, first + size)
            agent = Controllers(training.game, world, candidates[owners[squad]], world.at_once)
            return training.play(agent, seeds[squad])

        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        with threads(1), ThreadPoolExecutor(training.jobs) as pool:
            mapping = pool.map if training.game.compiled else map
            scores, steps = zip(*mapping(play, range(0, len(seeds), size)), strict=True)
        self.search.tell(np.concatenate(scores).reshape(len(candidates), -1).mean(axis=1))
        return sum(steps)
