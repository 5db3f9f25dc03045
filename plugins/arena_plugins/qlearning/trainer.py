"""Plays many games at once, remembers them, and learns from samples of the memory."""

from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.common.options import plies_or_double
from arena_plugins.common.training import falling_rate, restore_in_place
from arena_plugins.deep.autoencoder import Autoencoder, vision_stage
from arena_plugins.deep.pretraining import Pretraining
from arena_plugins.deep.runtime import seeded, threads
from arena_plugins.mlp.normaliser import Normaliser, add_observations
from arena_plugins.qlearning.agent import best_legal
from arena_plugins.qlearning.encoding import Encoding
from arena_plugins.qlearning.learner import Estimates, Learner
from arena_plugins.qlearning.network import QNetwork
from arena_plugins.qlearning.options import QOptions
from arena_plugins.qlearning.presets import preset
from arena_plugins.replay.memory import Experience, ReplayMemory

_TURNS_PER_CALL = 16
_FINAL_RATE_SHARE = 0.05
_FIRST_CORRECTION = 0.4  # Of the bias that priorities bring. It is whole by the end of the run.


class DdqnTrainer(arena.Trainer):
    quick_steps = 50_000

    def __init__(self, training: arena.Training, options: QOptions) -> None:
        game = training.game
        if options.frames > 1 and game.players == 2 and training.opponent is None:
            raise arena.InputError(
                f"frames={options.frames} would stack both players' views in self-play; "
                "use --opponent pool"
            )
        self._training = training
        self._options = options
        self._games = training.environments(
            options.games, plies_or_double(game, options.opening_plies)
        )
        self._memory = self._new_memory()
        self._normaliser = Normaliser(game.rules.observation)
        self._encoding = Encoding(game, options, self._normaliser.scaling())
        with seeded(training.rng):
            self._learner = self._new_learner()
            self._pretraining = self._new_pretraining()
        self._updates = np.zeros((), np.int64)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return preset(game, convolutional=False)

    def learn(self) -> int:
        options = self._options
        with threads(options.threads):
            if self._pretraining and not self._pretraining.finished:
                steps = self._pretraining.learn()
                self._learner.move_target(1)  # It must see through the same encoder.
                return steps
            for _ in range(_TURNS_PER_CALL):
                self._explore()
                due = (self._memory.added - options.warm_up) * options.reuse / options.batch_size
                while self._updates < due:
                    self._update()
        return _TURNS_PER_CALL * len(self._games)

    def status(self) -> str:
        return self._pretraining.status if self._pretraining and not self._memory.added else ""

    def weights(self) -> dict[str, Array]:
        return self._learner.online.model_weights() | {"scaling": self._encoding.scaling}

    def checkpoint(self) -> dict[str, Array]:
        pretraining = self._pretraining.arrays() if self._pretraining else {}
        return self._own_arrays() | self._learner.arrays() | pretraining

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._own_arrays(), checkpoint)
        self._memory.abandon_episodes()
        self._learner.restore(checkpoint)
        if self._pretraining:
            self._pretraining.restore(checkpoint)

    def _new_memory(self) -> ReplayMemory:
        options = self._options
        return ReplayMemory(self._training.game, options.memory, len(self._games), options.frames)

    def _new_learner(self) -> Learner:
        network = QNetwork(self._training.game, self._options, self._encoding.shape)
        return Learner(network, self._encoding, self._options)

    def _new_pretraining(self) -> Pretraining | None:
        if (encoder := self._learner.online.encoder) is None:
            return None
        autoencoder = Autoencoder(encoder).to(encoder.head.weight.device)
        return Pretraining(self._training, vision_stage(autoencoder, self._options.vision_updates))

    def _values(self, stacks: Array) -> Array:
        return self._learner.values(stacks)

    def _replay(self) -> tuple[Experience, Estimates]:
        options, rng = self._options, self._training.rng
        sample = self._memory.sample(options.batch_size, rng, options.gamma, options.n_step)
        return sample, self._learner.estimate(sample)

    def _own_arrays(self) -> dict[str, Array]:
        return {
            "updates": self._updates,
            "sums": self._normaliser.sums,
            "scaling": self._encoding.scaling,
            **self._memory.arrays(),
        }

    def _explore(self) -> None:
        options, batch, played = self._options, self._games.batch, self._memory.added
        stacks = self._memory.see(batch.observations)
        if played < options.warm_up:
            add_observations(self._normaliser.sums, stacks[:, -1])
            self._encoding.scaling[:] = self._normaliser.scaling()
        epsilons = options.epsilon_start, options.epsilon_end
        epsilon = np.interp(played, (0, options.epsilon_steps), epsilons)
        greedy = best_legal(self._values(stacks), batch.legal)
        exploring = self._training.rng.random(len(batch)) < epsilon
        actions = np.where(exploring, batch.random_actions(), greedy)
        after = self._games.step(actions)
        self._memory.add(actions, after.rewards * options.reward_scale, after)

    def _update(self) -> None:
        options, progress = self._options, self._training.progress
        sample, estimates = self._replay()
        correction = _FIRST_CORRECTION + (1 - _FIRST_CORRECTION) * progress
        importance = (sample.priorities.min() / sample.priorities) ** correction
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, progress)
        errors = self._learner.update(sample, estimates, importance.astype(np.float32), rate)
        if not np.isfinite(errors).all():
            raise arena.ArenaError(
                "the action values are no longer finite; lower learning_rate or reward_scale"
            )
        if options.prioritised:
            self._memory.prioritise(sample.slots, errors, options.prioritised)
        self._updates += 1
        if self._updates % options.target_period == 0:
            self._learner.move_target(options.tau)


class DqnTrainer(DdqnTrainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return preset(game, convolutional=False) | {"double": False}


class CnnTrainer(DdqnTrainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return preset(game, convolutional=True)
