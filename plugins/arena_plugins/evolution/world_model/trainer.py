"""`world-model`: three stages in turn, each with a checkpoint of its own."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import arena
from arena import Array
from arena_plugins.evolution.metrics import fitness_metrics
from arena_plugins.evolution.population import check_population
from arena_plugins.evolution.world_model.agent import Controllers, controller_network
from arena_plugins.evolution.world_model.cma_es import CmaEs
from arena_plugins.evolution.world_model.gif import checked_gif_path, write_gif
from arena_plugins.evolution.world_model.world import World, WorldOptions, dynamics_stage
from arena_plugins.networks.autoencoder import vision_stage
from arena_plugins.networks.layers import MAX_WEIGHTS
from arena_plugins.networks.pretraining import Pretraining
from arena_plugins.networks.torch_runtime import (
    choose_device,
    load_module,
    module_arrays,
    seeded,
    threads,
)

_SIZE_OPTIONS = ("latent", "channels", "lstm", "mixtures")
_BATCH = 128  # Games that play as one batch. It is fixed, so any number of cores rounds alike.


class WorldModelTrainer(arena.Trainer):
    quick_steps = 600_000
    validation_gap = 100_000  # A validation costs more than a generation.

    def __init__(self, training: arena.Training, options: WorldOptions) -> None:
        self._game = training.game
        self._options = options
        self._base = options.base
        self._gif = options.gif and checked_gif_path(options.gif)
        with seeded(training.rng):
            world = self._world = World(training.game, options).to(choose_device(options.device))
        self._pretraining = Pretraining(
            training,
            vision_stage(world.vision, options.vision_updates),
            dynamics_stage(world.dynamics, world.vision.encoder, options.dynamics_updates),
        )
        self._controller = ControllerStage(training, world, options)

    def learn(self) -> int:
        if self._base:  # Not in the constructor, so that resuming does not need the file.
            self._adopt(self._base.path)
            self._base = None
        with threads(self._options.threads):
            if not self._pretraining.finished:
                return self._pretraining.learn()
            if self._gif and self._controller.search.generations == 0:
                write_gif(self._game, self._world, self._gif)
        return self._controller.learn()

    def status(self) -> str:
        if generations := self._controller.search.generations:
            return f"controller, generation {generations:,}"
        return self._pretraining.status

    def metrics(self) -> dict[str, float]:
        return self._controller.metrics

    def weights(self) -> dict[str, Array]:
        return module_arrays(self._world, "world") | {"controller": self._controller.search.mean}

    def checkpoint(self) -> dict[str, Array]:
        return self._pretraining.arrays() | self._controller.search.arrays()

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._base = None
        self._pretraining.restore(checkpoint)
        self._controller.search.restore(checkpoint)

    def _adopt(self, path: Path) -> None:
        base = arena.load_model(path)
        if "controller" not in base.weights:
            raise arena.InputError(
                f"base={path} is a model of {base.info.agent}, not a world model"
            )
        for name in _SIZE_OPTIONS:
            if (theirs := base.options[name]) != (ours := getattr(self._options, name)):
                raise arena.InputError(f"base={path} has {name}={theirs}, not {ours}")
        try:
            load_module(self._world, base.weights, "world")
        except RuntimeError as error:
            raise arena.InputError(
                f"base={path} was trained on {base.info.game_label} with {base.info.spaces}, "
                "which does not fit this game"
            ) from error


class ControllerStage:
    """Controllers play the real game, and CMA-ES moves towards the better ones."""

    def __init__(self, training: arena.Training, world: World, options: WorldOptions) -> None:
        size = controller_network(training.game, world).weight_count
        check_population(options.population, size, MAX_WEIGHTS)
        self.search = CmaEs(size, options.population, training.rng)
        self.metrics: dict[str, float] = {}
        self._training = training
        self._world = world
        self._episodes = options.episodes

    def learn(self) -> int:
        """One generation, in which all play the same seeds. Returns the number of game steps."""
        training, world, candidates = self._training, self._world, self.search.ask()
        owners = np.arange(len(candidates)).repeat(self._episodes)
        seeds = np.tile(training.seeds(self._episodes), len(candidates))
        size = min(_BATCH, training.games_at_once)

        def play(first: int) -> tuple[Array, int]:
            part = slice(first, first + size)
            agent = Controllers(training.game, world, candidates[owners[part]], world.at_once)
            return training.play(agent, seeds[part])

        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        with threads(1), ThreadPoolExecutor(training.jobs) as pool:
            mapping = pool.map if training.game.compiled else map
            scores, steps = zip(*mapping(play, range(0, len(seeds), size)), strict=True)
        fitness = np.concatenate(scores).reshape(len(candidates), -1).mean(axis=1)
        self.search.tell(fitness)
        self.metrics = fitness_metrics(fitness)
        return sum(steps)
