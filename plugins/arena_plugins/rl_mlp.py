"""`rl-mlp`: an MLP learns action values by temporal differences, from a replay memory."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.common.options import (
    BatchSize,
    Capacity,
    Plies,
    Rate,
    Share,
    plies_or_double,
)
from arena_plugins.common.training import falling_rate
from arena_plugins.mlp.adam import Adam
from arena_plugins.mlp.gradients import backward, forward
from arena_plugins.mlp.network import Hidden, initial_weights, layer_sizes
from arena_plugins.mlp.normaliser import Normaliser, add_observations
from arena_plugins.mlp.policy import make_policy, model_weights
from arena_plugins.replay.memory import Experience, ReplayMemory, affordable_steps

_GAMES = 128
_WARM_UP = 2000  # Steps that are only watched, to learn how to scale observations.
_STEPS_PER_CALL = 2048
_FINAL_RATE_SHARE = 0.05


class RlOptions(arena.Options):
    hidden: Hidden = "128x128"
    """The widths of the hidden layers."""
    learning_rate: Rate = 0.002
    """Adam's first step size. It falls to a twentieth over the run."""
    gamma: Share = 0.95
    """The discount for each step."""
    beta: Annotated[float, Field(ge=0, le=1e6)] = 6.0
    """The inverse temperature of the softmax that explores: 0 is uniformly random."""
    win_reward: float = 1.0
    draw_reward: float = 0.0
    loss_reward: float = -1.0
    """With two players, these three replace the game's scores."""
    batch_size: BatchSize = 256
    reuse: Annotated[float, Field(gt=0, le=100)] = 2.0
    """How many times each step is learned from, on average."""
    memory: Capacity = 200_000
    """Steps kept for replay."""
    target_period: Annotated[int, Field(ge=1)] = 100
    """Updates between copies to the target network."""
    opening_plies: Plies | None = None
    """The most random moves that begin a training game. By default twice the game's opening."""

    @model_validator(mode="after")
    def _rewards_in_order(self) -> Self:
        if not self.loss_reward <= self.draw_reward <= self.win_reward:
            raise ValueError("loss_reward, draw_reward and win_reward must be in rising order")
        return self


class ActionValueTrainer(arena.Trainer):
    quick_steps = 200_000

    def __init__(self, training: arena.Training, options: RlOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._sizes = layer_sizes(game, options.hidden)
        self._online = initial_weights(self._sizes, training.rng)
        self._target = self._online.copy()
        self._adam = Adam(len(self._online))
        self._normaliser = Normaliser(game.rules.observation)
        self._scaling = self._normaliser.scaling()
        self._updates = np.zeros((), np.int64)
        self._rewards = np.array([options.loss_reward, options.draw_reward, options.win_reward])
        self._games = training.environments(_GAMES, plies_or_double(game, options.opening_plies))
        self._memory = ReplayMemory(game, options.memory, len(self._games))
        self._threads = ThreadpoolController()

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return {"memory": affordable_steps(game, RlOptions().memory)}

    def learn(self) -> int:
        options, steps = self._options, 0
        # Threads cost more than they give on matrices this small, and would vary the rounding.
        with self._threads.limit(limits=1):
            while steps < min(_STEPS_PER_CALL, 16 * len(self._games)):
                steps += self._explore()
                due = (self._memory.added - _WARM_UP) * options.reuse / options.batch_size
                while self._updates < due:
                    self._update()
        return steps

    def weights(self) -> dict[str, Array]:
        policy = make_policy(self._training.game, self._sizes, self._scaling)
        return model_weights(policy, self._online)

    def checkpoint(self) -> dict[str, Array]:
        return {
            "online": self._online,
            "target": self._target,
            "updates": self._updates,
            "sums": self._normaliser.sums,
            "scaling": self._scaling,
            **self._adam.arrays(),
            **self._memory.arrays(),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        super().restore(checkpoint)
        self._memory.abandon_episodes()

    def _explore(self) -> int:
        batch = self._games.batch
        observations = self._memory.see(batch.observations)
        if self._memory.added < _WARM_UP:
            add_observations(self._normaliser.sums, observations[:, 0])
            self._scaling[:] = self._normaliser.scaling()
        values = self._forward(self._online, observations)[-1]
        # Adding Gumbel noise and taking the best is a draw from the softmax, for each game apart.
        preferences = self._options.beta * values + self._training.rng.gumbel(size=values.shape)
        actions = np.where(batch.legal, preferences, -np.inf).argmax(axis=1)
        after = self._games.step(actions)
        rewards = after.rewards
        if self._training.game.players == 2:
            rewards = self._rewards[after.outcomes + 1] * after.terminated
        self._memory.add(actions, rewards, after)
        return len(batch)

    def _update(self) -> None:
        options = self._options
        sample = self._memory.sample(options.batch_size, self._training.rng, options.gamma)
        activations = self._forward(self._online, sample.observations)
        chosen = np.arange(options.batch_size), sample.actions
        errors = np.zeros_like(activations[-1])
        errors[chosen] = (activations[-1][chosen] - self._targets(sample)) / options.batch_size
        gradient = backward(self._online, self._sizes, activations, errors)
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, self._training.progress)
        self._adam.descend(self._online, gradient, rate)
        self._updates += 1
        if self._updates % options.target_period == 0:
            self._target[:] = self._online

    def _targets(self, sample: Experience) -> Array:
        values = self._forward(self._target, sample.next_observations)[-1]
        best = np.where(sample.next_legal, values, -np.inf).max(axis=1)
        # The other player's win is this one's loss: a change of sign, at the default rewards.
        mirrored = np.interp(best, self._rewards, self._rewards[::-1])
        future = np.where(sample.discounts < 0, mirrored, best)
        return sample.returns + np.abs(sample.discounts) * future

    def _forward(self, weights: Array, observations: Array) -> list[Array]:
        inputs = (observations[:, 0].astype(np.float32) - self._scaling[0]) * self._scaling[1]
        return forward(weights, self._sizes, inputs)
