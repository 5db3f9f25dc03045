"""Plays several games with a noisy actor, remembers them, and learns from samples of the memory."""

from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.common.training import falling_rate
from arena_plugins.control.learner import Learner
from arena_plugins.control.noise import Noise
from arena_plugins.control.options import ControlOptions
from arena_plugins.mlp.normaliser import Normaliser, add_observations
from arena_plugins.mlp.policy import make_policy, model_weights
from arena_plugins.replay.memory import ReplayMemory, affordable_steps

_TURNS_PER_CALL = 16
_FINAL_RATE_SHARE = 0.1

_DDPG = {"critics": 1, "policy_delay": 1, "smoothing": 0.0, "noise": "ou"}
# A fall costs as much as hundreds of strides earn, which would teach the walker to stand still.
_WALKER = {"reward_clip": 5.0, "reuse": 32.0}


class Td3Trainer(arena.Trainer):
    quick_steps = 15_000

    def __init__(self, training: arena.Training, options: ControlOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._learner = Learner(game, options, training.rng)
        self._games = training.environments(options.games)
        self._memory = ReplayMemory(game, options.memory, len(self._games))
        self._normaliser = Normaliser(game.rules.observation)
        self._policy = make_policy(game, self._learner.actor.sizes, self._normaliser.scaling())
        shape = len(self._games), game.players, self._policy.sizes[-1]
        theta = options.theta if options.noise == "ou" else 1
        self._noise = Noise(shape, options.sigma, theta, training.rng)
        self._threads = ThreadpoolController()

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        walks = game.name == "gym" and "BipedalWalker" in game.options["id"]
        return {"memory": affordable_steps(game, ControlOptions().memory)} | (
            _WALKER if walks else {}
        )

    def learn(self) -> int:
        options = self._options
        # The scaling never freezes, as a skilled actor sees what a random one never did.
        self._policy.scaling[:] = self._normaliser.scaling()
        with self._threads.limit(limits=1):
            for _ in range(_TURNS_PER_CALL):
                self._play_turn()
                replays = (self._memory.added - options.warm_up) * options.reuse
                while self._learner.updates * options.batch_size < replays:
                    self._replay()
        return _TURNS_PER_CALL * len(self._games)

    def weights(self) -> dict[str, Array]:
        return model_weights(self._policy, self._learner.actor.weights)

    def checkpoint(self) -> dict[str, Array]:
        return {"sums": self._normaliser.sums, **self._learner.arrays(), **self._memory.arrays()}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        super().restore(checkpoint)
        self._memory.abandon_episodes()

    def _play_turn(self) -> None:
        options, batch = self._options, self._games.batch
        stacks = self._memory.see(batch.observations)
        add_observations(self._normaliser.sums, stacks[:, 0])
        actions = self._learner.act(self._normalised(stacks)) + self._noise.draw(batch.players)
        if self._memory.added < options.warm_up:
            actions = self._training.rng.uniform(-1, 1, actions.shape)
        shape = self._training.game.rules.actions.shape or ()
        actions = actions.clip(-1, 1).reshape(len(batch), *shape)
        low, high = self._policy.bounds.reshape(2, *shape)
        after = self._games.step(low + (high - low) * (actions + 1) / 2)
        limit = options.reward_clip or np.inf
        self._memory.add(actions, after.rewards.clip(-limit, limit) * options.reward_scale, after)
        self._noise.restart(after.terminated | after.truncated)

    def _replay(self) -> None:
        options, training = self._options, self._training
        sample = self._memory.sample(
            options.batch_size, training.rng, options.gamma, options.n_step
        )
        sample = sample._replace(
            observations=self._normalised(sample.observations),
            actions=sample.actions.reshape(options.batch_size, -1),
            next_observations=self._normalised(sample.next_observations),
        )
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, training.progress)
        self._learner.update(sample, rate)

    def _normalised(self, stacks: Array) -> Array:
        mean, scale = self._policy.scaling
        return (stacks[:, 0].astype(np.float32) - mean) * scale


class DdpgTrainer(Td3Trainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return Td3Trainer.defaults(game) | _DDPG
