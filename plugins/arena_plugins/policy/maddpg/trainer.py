"""Plays every seat of many games, fits the critic to replayed ticks, and moves the actors up it."""

import copy
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.replay import affordable_steps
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
    restore_in_place,
)
from arena_plugins.networks.layers import check_weights, output_count
from arena_plugins.networks.torch_runtime import (
    descend,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
    seeded,
    threads,
)
from arena_plugins.policy.actors import (
    ILLEGAL,
    ActorOptions,
    Inputs,
    mean_metrics,
    network_defaults,
)
from arena_plugins.policy.maddpg.networks import Actors, Critic
from arena_plugins.policy.maddpg.replay import TickMemory, Ticks

_TICKS_PER_CALL = 8
_FINAL_RATE_SHARE = 0.1
_METRICS = "critic_loss", "value", "output_size"


class MaddpgOptions(ActorOptions):
    critic: Literal["central", "own"] = "central"
    """Whether it sees every seat, or like DDPG's only the one whose action it values."""
    shared: bool = True
    """Whether the actors share all their layers but the last."""
    temperature: Annotated[float, Field(gt=0, le=100)] = 1.0
    """Of the Gumbel-softmax, through which the gradient reaches a discrete action."""
    sigma: Annotated[float, Field(ge=0, le=10)] = 0.2
    """The spread of the noise on a continuous action, which runs from -1 to 1."""
    output_penalty: Annotated[float, Field(ge=0, le=100)] = 0.02
    """On the actors' squared outputs, which keeps them exploring and their gradients alive."""
    gamma: Discount = 0.9
    n_step: NStep = 4
    tau: Rate = 0.05
    reward_scale: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    learning_rate: Rate = 0.002
    batch_size: BatchSize = 128
    """Ticks."""
    reuse: Reuse = 3.0
    memory: Capacity = 200_000
    warm_up: WarmUp = 5000
    games: Games = 128


class Networks(nn.Module):
    def __init__(self, actors: Actors, critic: Critic) -> None:
        super().__init__()
        self.actors, self.critic = actors, critic


class MaddpgTrainer(arena.Trainer):
    quick_steps = 200_000

    def __init__(self, training: arena.Training, options: MaddpgOptions) -> None:
        self._game = game = training.game
        self._training = training
        self._options = options
        self._games = training.joint_environments(options.games)
        self._inputs = inputs = Inputs(game, options)
        network = inputs.policy.network
        check_weights(f"hidden={options.hidden}", Critic.weights_beyond(network))
        with seeded(training.rng):
            actors = Actors(network, game.players, options.shared)
            critic = Critic(game, network, central=options.critic == "central")
        self._online = Networks(actors, critic).to(inputs.device)
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._optimiser = torch.optim.Adam(self._online.parameters(), fused=True)
        self._memory = TickMemory(game, options.memory, self._blank_ticks())
        self._updates = np.zeros((), np.int64)
        self._metrics: dict[str, float] = {}

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        # Each step is kept with its next observation.
        memory = max(1000, affordable_steps(game, 2 * MaddpgOptions().memory) // 2)
        return network_defaults(game) | {"memory": memory}

    def _blank_ticks(self) -> Ticks:
        shown = self._see(self._games.tick)
        rewards = np.zeros((len(self._games), self._game.players), np.float32)
        actions = np.zeros((*rewards.shape, output_count(self._game)), np.float32)
        ended = np.zeros(len(rewards), np.bool_)
        return Ticks(*shown, actions, rewards, rewards[:, 0], ended, *shown)

    def learn(self) -> int:
        options, steps, figures = self._options, 0, []
        with threads(options.threads):
            for _ in range(_TICKS_PER_CALL):
                steps += self._play_tick()
                replays = (
                    self._memory.added - options.warm_up / self._game.players
                ) * options.reuse
                while self._updates * options.batch_size < replays:
                    figures.append(self._update())
        if figures:
            self._metrics = mean_metrics(_METRICS, figures)
        return steps

    def _see(self, tick: arena.Tick) -> tuple[Array, Array, Array]:
        seen = self._inputs.see(tick.observations.reshape(-1, *tick.observations.shape[2:]))
        return seen.reshape(*tick.acting.shape, -1), tick.legal, tick.acting

    @torch.no_grad()
    def _play_tick(self) -> int:
        shown = seen, legal, acting = self._see(self._games.tick)
        self._inputs.rescale(seen[acting])
        drawn, _ = self._draw(self._online.actors(self._inputs(seen)), legal, acting)
        actions = drawn.cpu().numpy()
        if not (self._game.discrete or self._updates):  # Discrete actors start uniform anyway.
            actions = self._training.rng.uniform(-1, 1, actions.shape) * acting[..., None]
        played = actions.argmax(2) if self._game.discrete else self._inputs.policy.stretch(actions)
        after = self._games.step(
            played.reshape(*acting.shape, *self._game.rules.actions.shape or ())
        )
        rewards = after.rewards * self._options.reward_scale
        discounts = self._options.gamma * ~after.terminated
        ended = after.terminated | after.truncated
        self._memory.add(Ticks(*shown, actions, rewards, discounts, ended, *self._see(after.tick)))
        return int(acting.sum())

    def _draw(self, outputs: Tensor, legal: Array, acting: Array) -> tuple[Tensor, Tensor]:
        """Actions with their noise, one-hot if discrete; and a smooth form that has a gradient."""
        tensor, rng = self._inputs.tensor, self._training.rng
        if self._game.discrete:
            noisy = outputs + tensor(np.where(legal, rng.gumbel(size=legal.shape), ILLEGAL))
            smooth = (noisy / self._options.temperature).softmax(2)
            drawn = torch.zeros_like(noisy).scatter_(2, noisy.argmax(2, keepdim=True), 1)
        else:
            smooth = outputs.tanh()
            noise = rng.normal(0, self._options.sigma, outputs.shape)
            drawn = (smooth.detach() + tensor(noise)).clamp(-1, 1)
        present = tensor(acting[..., None])
        return drawn * present, smooth * present

    def _update(self) -> Tensor:
        options, critic = self._options, self._online.critic
        ticks = self._memory.sample(options.batch_size, self._training.rng, options.n_step)
        inputs = self._inputs(ticks.seen)
        features = critic.features(inputs)
        values = critic(features, self._inputs.tensor(ticks.actions))
        critic_loss = nn.functional.mse_loss(values, self._targets(ticks))

        outputs = self._online.actors(inputs)
        drawn, smooth = self._draw(outputs, ticks.legal, ticks.acting)
        judged = critic(features.detach(), drawn.requires_grad_())
        (slopes,) = torch.autograd.grad(judged.sum(), drawn)
        # At a fixed size, the slopes weigh the same against the penalty whatever the rewards are.
        slopes = slopes / (slopes.square().mean().sqrt() + 1e-12)
        size = outputs.square().mean()
        actor_loss = options.output_penalty * size - (slopes * smooth).sum(2).mean()

        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, self._training.progress)
        descend(self._optimiser, critic_loss + actor_loss, rate, 0)
        for target, online in zip(
            self._target.parameters(), self._online.parameters(), strict=True
        ):
            target.lerp_(online.detach(), options.tau)
        self._updates += 1
        return torch.stack([critic_loss, values.mean(), size.sqrt()]).detach()

    @torch.no_grad()
    def _targets(self, ticks: Ticks) -> Tensor:
        inputs, critic = self._inputs(ticks.next_seen), self._target.critic
        actions, _ = self._draw(self._target.actors(inputs), ticks.next_legal, ticks.next_acting)
        following = critic(critic.features(inputs), actions)
        rewards = self._inputs.tensor(ticks.rewards)[:, : following.shape[1]]
        return rewards + self._inputs.tensor(ticks.discounts)[:, None] * following

    def has_learned(self) -> bool:
        return bool(self._updates)

    def metrics(self) -> dict[str, float]:
        return self._metrics

    def weights(self) -> dict[str, Array]:
        return self._inputs.policy.model(self._online.actors.weights())

    def checkpoint(self) -> dict[str, Array]:
        return {
            **self._own_arrays(),
            **module_arrays(self._online, "online"),
            **module_arrays(self._target, "target"),
            **optimiser_arrays(self._optimiser, "adam"),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._own_arrays(), checkpoint)
        load_module(self._online, checkpoint, "online")
        load_module(self._target, checkpoint, "target")
        load_optimiser(self._optimiser, checkpoint, "adam")

    def _own_arrays(self) -> dict[str, Array]:
        return {"updates": self._updates, **self._inputs.arrays(), **self._memory.arrays()}
