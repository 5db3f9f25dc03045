"""`world-model`: three stages in turn, each with a checkpoint of its own."""

from pathlib import Path

import arena
from arena import Array
from arena_plugins.deep.arrays import load_module, module_arrays
from arena_plugins.deep.autoencoder import vision_stage
from arena_plugins.deep.pretraining import Pretraining
from arena_plugins.deep.runtime import choose_device, seeded, threads
from arena_plugins.world_model.controller import ControllerStage
from arena_plugins.world_model.dynamics import dynamics_stage
from arena_plugins.world_model.film import checked_gif_path, write_film
from arena_plugins.world_model.options import WorldOptions
from arena_plugins.world_model.world import World

_SIZE_OPTIONS = ("latent", "channels", "lstm", "mixtures")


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
                write_film(self._game, self._world, self._gif)
        return self._controller.learn()

    def status(self) -> str:
        if generations := self._controller.search.generations:
            return f"controller, generation {generations:,}"
        return self._pretraining.status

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
