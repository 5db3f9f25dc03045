"""Curiosity: a bonus for each step whose outcome a forward model fails to predict."""

import math

import numpy as np
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.common.replay import Experience
from arena_plugins.networks.layers import Network
from arena_plugins.networks.mlp import Mlp
from arena_plugins.value.dqn.options import QOptions

_HIDDEN = 64, 64
_MOST_FEATURES = 256
_LEARNING_RATE = 0.001
_MEAN_RATE = 0.01
_MOST_SURPRISE = 20.0  # Times the usual error.
_FADED_BY = 0.75  # Of the run. The rest learns from the game's rewards alone.


class Curiosity:
    """Bonuses are worked out at each replay, so a step earns less as it becomes familiar."""

    def __init__(self, training: arena.Training, options: QOptions) -> None:
        game = training.game
        if game.players == 2 and training.opponent is None:
            raise arena.InputError(
                "in self-play, one side's bonus for curiosity would be the other's loss; "
                "use --opponent pool"
            )
        self._training = training
        self._first_bonus = options.curiosity * options.reward_scale
        size = math.prod(game.rules.observation.shape)
        features = min(size, _MOST_FEATURES)
        # A random projection keeps distances, and makes a large observation cheap to predict.
        shape = size if size > features else 0, features
        self._projection = training.rng.normal(0, size**-0.5, shape).astype(np.float32)
        inputs = options.frames * features + game.action_count
        self._model = Mlp(Network([inputs, *_HIDDEN, features]), training.rng)
        self._usual_error = np.zeros(())
        self._threads = ThreadpoolController().select(user_api="blas")

    def bonuses(self, steps: Experience, scaling: Array) -> Array:
        """One for each single step, from which the forward model also learns."""
        with self._threads.limit(limits=1):
            errors = self._learn(steps, scaling)
        rate = _MEAN_RATE if self._usual_error else 1
        self._usual_error += rate * (errors.mean() - self._usual_error)
        surprise = np.minimum(errors / (self._usual_error.item() or 1), _MOST_SURPRISE)
        return surprise * (self._first_bonus * max(0, 1 - self._training.progress / _FADED_BY))

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {
            "curiosity.projection": self._projection,
            "curiosity.usual_error": self._usual_error,
            **self._model.arrays("curiosity."),
        }

    def _learn(self, steps: Experience, scaling: Array) -> Array:
        """Predict how each step changes the features. Returns the squared errors."""
        before = self._features(steps.observations, scaling)
        change = self._features(steps.next_observations[:, -1], scaling) - before[:, -1]
        actions = steps.actions[:, None] == np.arange(self._training.game.action_count)
        activations = self._model.activations(np.hstack([before.reshape(len(before), -1), actions]))
        errors = activations[-1] - change
        self._model.descend(activations, errors, _LEARNING_RATE)
        return np.square(errors).sum(axis=1)

    def _features(self, observations: Array, scaling: Array) -> Array:
        scaled = np.subtract(observations, scaling[0], dtype=np.float32) * scaling[1]
        return scaled @ self._projection if len(self._projection) else scaled
