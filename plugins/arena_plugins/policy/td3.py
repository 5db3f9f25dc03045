"""`td3`: a deterministic actor and its critics, for continuous actions.

With one critic, no delay and no smoothing, it is `ddpg`.
"""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from threadpoolctl import ThreadpoolController

import arena
from arena import Array
from arena_plugins.common.hindsight import Hindsight, memory_with_hindsight
from arena_plugins.common.replay import Experience, affordable_steps
from arena_plugins.common.training import (
    BatchSize,
    Capacity,
    Discount,
    Games,
    NStep,
    Rate,
    Reuse,
    WarmUp,
    falling_rate,
)
from arena_plugins.networks.layers import Network, Widths, policy_network
from arena_plugins.networks.mlp import Mlp, input_gradient
from arena_plugins.networks.policy import Normaliser, Policy, add_observations

Spread = Annotated[float, Field(ge=0, le=10)]
"""In actions that run from -1 to 1, whatever the game's own bounds."""
_TANH_REACH = 2.5  # Beyond this, tanh is within 2% of its limit and has hardly any slope.
_TURNS_PER_CALL = 16
_FINAL_RATE_SHARE = 0.1

_DDPG = {"critics": 1, "policy_delay": 1, "smoothing": 0.0, "noise": "ou"}
# A fall costs as much as hundreds of strides earn, which would teach the walker to stand still.
_WALKER = {"reward_clip": 5.0, "reuse": 32.0}


class Td3Options(arena.Options):
    hidden: Widths = "128x128"
    critics: Annotated[int, Field(ge=1, le=10)] = 2
    """Targets take the lowest of their values."""
    policy_delay: Annotated[int, Field(ge=1)] = 2
    """Updates of the critics for each one of the actor and the target networks."""
    smoothing: Spread = 0.2
    """The spread of the noise on the next action in a target."""
    smoothing_clip: Spread = 0.5
    noise: Literal["gaussian", "ou"] = "gaussian"
    """How it explores: by a new draw each step, or by an Ornstein-Uhlenbeck process."""
    sigma: Spread = 0.2
    """The spread of that noise."""
    theta: Rate = 0.15
    """For `ou`: the share of the noise that fades at each step."""
    tau: Rate = 0.01
    """How far the target networks move towards the learning ones."""
    gamma: Discount = 0.99
    n_step: NStep = 3
    reward_clip: Annotated[float, Field(gt=0)] | None = None
    """The largest reward or penalty that is learned from, before scaling."""
    reward_scale: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    learning_rate: Rate = 0.001
    """Adam's first step size. It falls to a tenth over the run."""
    batch_size: BatchSize = 128
    reuse: Reuse = 64.0
    memory: Capacity = 300_000
    warm_up: WarmUp = 2000
    hindsight: Hindsight = 0.0
    games: Games = 8

    @model_validator(mode="after")
    def _rewards_can_be_relabelled(self) -> Self:
        if self.hindsight and self.reward_clip:
            raise ValueError("hindsight cannot work out a clipped reward; leave out reward_clip")
        return self


class Learner:
    """Takes normalised observations. Its actions are flat, and run from -1 to 1."""

    def __init__(self, game: arena.Game, options: Td3Options, rng: np.random.Generator) -> None:
        self._options = options
        self._rng = rng
        self.actor = Mlp(policy_network(game, options.hidden), rng)
        observed, *hidden, chosen = self.actor.network.sizes
        critic = Network([observed + chosen, *hidden, 1])
        self._critics = [Mlp(critic, rng) for _ in range(options.critics)]
        self.updates = np.zeros((), np.int64)

    def act(self, observations: Array) -> Array:
        return np.tanh(self.actor.activations(observations)[-1])

    def update(self, sample: Experience, rate: float) -> None:
        self._fit_critics(sample, rate)
        self.updates += 1
        if self.updates % self._options.policy_delay == 0:
            self._improve_actor(sample.observations, rate)
            for each in self.actor, *self._critics:
                each.target += self._options.tau * (each.weights - each.target)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        arrays = {"updates": self.updates, **self.actor.arrays("actor.")}
        for index, critic in enumerate(self._critics):
            arrays |= critic.arrays(f"critic{index}.")
        return arrays

    def _fit_critics(self, sample: Experience, rate: float) -> None:
        # The lowest value is taken before any change of sign: it is the next mover who overrates.
        targets = sample.returns + sample.discounts * self._lowest_values(sample.next_observations)
        if not np.isfinite(targets).all():
            raise arena.ArenaError(
                "the critics' values are no longer finite; lower learning_rate or reward_scale"
            )
        inputs = np.hstack([sample.observations, sample.actions])
        for critic in self._critics:
            activations = critic.activations(inputs)
            critic.descend(activations, activations[-1] - targets[:, None], rate)

    def _lowest_values(self, observations: Array) -> Array:
        """What the target critics make of the target actor's choice, blurred by noise."""
        spread, limit = self._options.smoothing, self._options.smoothing_clip
        actions = np.tanh(self.actor.target_outputs(observations))
        actions += self._rng.normal(0, spread, actions.shape).clip(-limit, limit)
        inputs = np.hstack([observations, actions.clip(-1, 1)])
        return np.min([critic.target_outputs(inputs)[:, 0] for critic in self._critics], axis=0)

    def _improve_actor(self, observations: Array, rate: float) -> None:
        """Move each action up the first critic's slope."""
        activations = self.actor.activations(observations)
        outputs = activations[-1]
        actions = np.tanh(outputs)
        critic = self._critics[0]
        judged = critic.activations(np.hstack([observations, actions]))
        slopes = input_gradient(critic.weights, critic.network, judged)[:, observations.shape[1] :]
        # An output far out on the flat of tanh could never come back, so it is pulled in.
        excess = outputs - outputs.clip(-_TANH_REACH, _TANH_REACH)
        errors = np.abs(slopes).mean() * excess - slopes * (1 - actions**2)
        self.actor.descend(activations, errors, rate)


class Noise:
    """An Ornstein-Uhlenbeck process for each seat of each game, whose spread is always `sigma`.

    `theta` of it fades at each step, so at 1 it is plain Gaussian noise.
    """

    def __init__(
        self, shape: tuple[int, int, int], sigma: float, theta: float, rng: np.random.Generator
    ) -> None:
        self._sigma = sigma
        self._kept = 1 - theta
        self._rng = rng
        self._levels = rng.normal(0, sigma, shape)  # (games, seats, numbers in an action)

    def draw(self, seats: Array) -> Array:
        """The next value for the player to move in each game."""
        movers = np.arange(len(seats)), seats
        kick = self._sigma * math.sqrt(1 - self._kept**2)
        self._levels[movers] = self._rng.normal(self._kept * self._levels[movers], kick)
        return self._levels[movers]

    def restart(self, ended: Array) -> None:
        self._levels[ended] = self._rng.normal(0, self._sigma, self._levels[ended].shape)


class Td3Trainer(arena.Trainer):
    quick_steps = 15_000

    def __init__(self, training: arena.Training, options: Td3Options) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._learner = Learner(game, options, training.rng)
        self._games = training.environments(options.games)
        self._memory = memory_with_hindsight(
            game, options.memory, len(self._games), 1, options.hindsight, options.reward_scale
        )
        self._normaliser = Normaliser(game.rules.observation)
        self._policy = Policy(game, self._learner.actor.network, self._normaliser.scaling())
        shape = len(self._games), game.players, self._policy.network.sizes[-1]
        theta = options.theta if options.noise == "ou" else 1
        self._noise = Noise(shape, options.sigma, theta, training.rng)
        self._threads = ThreadpoolController()

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        walks = game.name == "gym" and "BipedalWalker" in game.options["id"]
        return {"memory": affordable_steps(game, Td3Options().memory), **(_WALKER if walks else {})}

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

    def has_learned(self) -> bool:
        return bool(self._learner.updates)

    def weights(self) -> dict[str, Array]:
        return self._policy.model(self._learner.actor.weights)

    def checkpoint(self) -> dict[str, Array]:
        return {"sums": self._normaliser.sums, **self._learner.arrays(), **self._memory.arrays()}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        super().restore(checkpoint)
        self._memory.abandon_episodes()

    def _play_turn(self) -> None:
        options, batch = self._options, self._games.batch
        stacks = self._memory.see(batch.observations)
        add_observations(self._normaliser.sums, stacks[:, 0])
        actions = self._learner.act(self._policy.normalise(stacks))
        actions = actions + self._noise.draw(batch.players)
        if self._memory.added < options.warm_up:
            actions = self._training.rng.uniform(-1, 1, actions.shape)
        shape = self._training.game.rules.actions.shape or ()
        actions = actions.clip(-1, 1).reshape(len(batch), *shape)
        after = self._games.step(self._policy.stretch(actions))
        limit = options.reward_clip or np.inf
        self._memory.add(actions, after.rewards.clip(-limit, limit) * options.reward_scale, after)
        self._noise.restart(after.terminated | after.truncated)

    def _replay(self) -> None:
        options, training = self._options, self._training
        sample = self._memory.sample(
            options.batch_size, training.rng, options.gamma, options.n_step
        )
        sample = sample._replace(
            observations=self._policy.normalise(sample.observations),
            actions=sample.actions.reshape(options.batch_size, -1),
            next_observations=self._policy.normalise(sample.next_observations),
        )
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, training.progress)
        self._learner.update(sample, rate)


class DdpgTrainer(Td3Trainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return Td3Trainer.defaults(game) | _DDPG
