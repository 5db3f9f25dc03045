"""`rl-mlp`: an MLP learns action values by temporal differences, from a replay memory."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.common.replay import Experience, ReplayMemory, affordable_steps
from arena_plugins.common.training import (
    BatchSize,
    Capacity,
    Discount,
    Plies,
    Rate,
    check_same_network,
    falling_rate,
    plies_or_double,
)
from arena_plugins.networks.layers import Widths, policy_network
from arena_plugins.networks.mlp import Mlp
from arena_plugins.networks.policy import Normaliser, Policy, add_observations, best_legal

_GAMES = 128
_WARM_UP = 2000  # Steps that are only watched, to learn how to scale observations.
_STEPS_PER_CALL = 2048
_FINAL_RATE_SHARE = 0.05


class RlOptions(arena.Options):
    hidden: Widths = "128x128"
    learning_rate: Rate = 0.002
    """Adam's first step size. It falls to a twentieth over the run."""
    gamma: Discount = 0.95
    beta: Annotated[float, Field(ge=0, le=1e6)] = 6.0
    """The inverse temperature of the softmax that explores: 0 is uniformly random."""
    win_reward: float = 1.0
    draw_reward: float = 0.0
    loss_reward: float = -1.0
    """With two players who aim to win, these three replace the game's scores."""
    batch_size: BatchSize = 256
    reuse: Annotated[float, Field(gt=0, le=100)] = 2.0
    """How many times each step is learned from, on average."""
    memory: Capacity = 200_000
    target_period: Annotated[int, Field(ge=1)] = 100
    """Updates between copies to the target network."""
    opening_plies: Plies | None = None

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
        self._mlp = Mlp(policy_network(game, options.hidden), training.rng)
        self._normaliser = Normaliser(game.rules.observation)
        self._policy = Policy(game, self._mlp.network, self._normaliser.scaling())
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
                steps += self._play_turn()
                due = (self._memory.added - _WARM_UP) * options.reuse / options.batch_size
                while self._updates < due:
                    self._update()
        return steps

    def weights(self) -> dict[str, Array]:
        return self._policy.model(self._mlp.weights)

    def start_from(self, model: arena.Model) -> None:
        check_same_network(model, self._options, ["hidden"], self.weights())
        self._mlp.weights[:] = self._mlp.target[:] = model.weights["weights"]
        self._normaliser.hold(model.weights["scaling"])
        self._policy.scaling[:] = model.weights["scaling"]

    def checkpoint(self) -> dict[str, Array]:
        return {
            "updates": self._updates,
            "sums": self._normaliser.sums,
            "scaling": self._policy.scaling,
            **self._mlp.arrays(),
            **self._memory.arrays(),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        super().restore(checkpoint)
        self._memory.abandon_episodes()

    def _play_turn(self) -> int:
        batch = self._games.batch
        observations = self._memory.see(batch.observations)
        if self._memory.added < _WARM_UP:
            add_observations(self._normaliser.sums, observations[:, 0])
            self._policy.scaling[:] = self._normaliser.scaling()
        values = self._mlp.activations(self._policy.normalise(observations))[-1]
        # Adding Gumbel noise and taking the best is a draw from the softmax, for each game apart.
        preferences = self._options.beta * values + self._training.rng.gumbel(size=values.shape)
        actions = best_legal(preferences, batch.legal)
        after = self._games.step(actions)
        rewards = after.rewards
        if self._training.game.players == 2 and not self._training.by_score:
            rewards = self._rewards[after.outcomes + 1] * after.terminated
        self._memory.add(actions, rewards, after)
        return len(batch)

    def _update(self) -> None:
        options = self._options
        sample = self._memory.sample(options.batch_size, self._training.rng, options.gamma)
        activations = self._mlp.activations(self._policy.normalise(sample.observations))
        chosen = np.arange(options.batch_size), sample.actions
        errors = np.zeros_like(activations[-1])
        errors[chosen] = activations[-1][chosen] - self._targets(sample)
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, self._training.progress)
        self._mlp.descend(activations, errors, rate)
        self._updates += 1
        if self._updates % options.target_period == 0:
            self._mlp.target[:] = self._mlp.weights

    def _targets(self, sample: Experience) -> Array:
        values = self._mlp.target_outputs(self._policy.normalise(sample.next_observations))
        best = np.where(sample.next_legal, values, -np.inf).max(axis=1)
        # The other player's win is this one's loss: a change of sign, at the default rewards.
        mirrored = np.interp(best, self._rewards, self._rewards[::-1])
        future = np.where(sample.discounts < 0, mirrored, best)
        return sample.returns + np.abs(sample.discounts) * future
