"""Plays a rollout in many games, and then improves the policy on it, within a trust region."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.replay import check_room
from arena_plugins.common.training import (
    BatchSize,
    Discount,
    Games,
    Plies,
    Rate,
    Share,
    check_same_network,
    falling_rate,
    plies_or_double,
    restore_in_place,
)
from arena_plugins.networks.layers import Network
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
    flat_weights,
    load_flat_weights,
    mean_metrics,
    network_defaults,
    new_network,
)
from arena_plugins.policy.ppo.agent import draw_actions

_FINAL_RATE_SHARE = 0.05
_FIRST_LOG_SPREAD = -0.5
_LEAST_SPREAD = 1e-4
_RETURNS_DECAY = 0.9  # For each rollout.
_VALUE_WEIGHT = 0.5
_COPIES = 2  # Of a rollout, while its turns are being joined.
_METRICS = "policy_loss", "value_loss", "entropy", "kl", "clipped"

# A reply decides most of a move's worth, and self-play soon narrows to one line unless it explores.
_DUEL = {"hidden": "128x128", "games": 256, "gamma": 0.9, "gae_lambda": 0.8, "entropy": 0.05}
# Where a step costs more than learning from it does, frequent updates need fewer steps.
_UNCOMPILED = {"games": 16, "rollout": 1024, "batch_size": 256, "learning_rate": 0.001}


class PpoOptions(ActorOptions):
    games: Games = 64
    rollout: Annotated[int, Field(ge=2, le=2**20)] = 4096
    """Steps between updates, over all the games."""
    epochs: Annotated[int, Field(ge=1, le=100)] = 4
    batch_size: BatchSize = 512
    learning_rate: Rate = 0.002
    gamma: Discount = 0.995
    gae_lambda: Share = 0.95
    clip: Rate = 0.2
    """How far an action's probability may change, as a share, before it stops counting."""
    entropy: Annotated[float, Field(ge=0, le=100)] = 0.01
    """The weight of the bonus for keeping the policy random."""
    gradient_clip: Annotated[float, Field(ge=0)] = 0.5
    """The longest gradient. 0 for no limit."""
    stochastic: bool = False
    """Whether the model plays by drawing from its policy, and not its likeliest action."""
    opening_plies: Plies | None = None


class ActorCritic(nn.Module):
    """A continuous action is the tanh of a Gaussian draw, and is learned from as that draw."""

    def __init__(self, network: Network, discrete: bool) -> None:
        super().__init__()
        self.actor = new_network(network, network.sizes[-1])
        self.critic = new_network(network, 1)
        spreads = torch.full((network.sizes[-1],), _FIRST_LOG_SPREAD)
        self.log_spreads = None if discrete else nn.Parameter(spreads)

    def judge(self, inputs: Tensor, legal: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log probability, up to a constant, and the policy's mean entropy."""
        outputs = self.actor(inputs)
        if self.log_spreads is None:
            logs = outputs.where(legal, ILLEGAL).log_softmax(1)
            return logs.gather(1, actions[:, None])[:, 0], -(logs.exp() * logs).sum(1).mean()
        deviations = (actions - outputs) / self.log_spreads.exp()
        entropy = (self.log_spreads + (1 + np.log(2 * np.pi)) / 2).sum()
        return -deviations.square().sum(1) / 2 - entropy, entropy


class ReturnScale:
    """PopArt: the critic learns standardised returns, so the size of the rewards is no matter."""

    def __init__(self) -> None:
        self.sums = np.zeros(3)
        """Fading sums of ones, of mean returns and of mean squared returns."""

    def mean_and_spread(self) -> tuple[float, float]:
        mean, square = (self.sums[1:] / max(self.sums[0], 1)).tolist()
        return mean, max(square - mean * mean, _LEAST_SPREAD**2) ** 0.5

    def standardise(self, returns: Array, head: nn.Linear) -> Array:
        """Take in `returns`, and adjust the critic's `head` so that its values stay the same."""
        old_mean, old_spread = self.mean_and_spread()
        self.sums[:] = _RETURNS_DECAY * self.sums + (1, returns.mean(), np.mean(returns**2))
        mean, spread = self.mean_and_spread()
        head.weight.detach().mul_(old_spread / spread)
        head.bias.detach().mul_(old_spread / spread).add_((old_mean - mean) / spread)
        return (returns - mean) / spread


class Rollout(NamedTuple):
    """Each is (turns, games, ...)."""

    seen: Array
    legal: Array
    actions: Array
    rewards: Array
    signs: Array
    """Of the next observation's value: 0 after a real ending, and -1 if it is the rival's."""
    cut: Array
    """Where the next turn does not continue the episode: at its end, or the rollout's."""
    last_seen: Array
    """(cuts, ...): the observation that followed each cut."""


def estimate_advantages(
    rollout: Rollout, values: Array, last_values: Array, gamma: float, decay: float
) -> Array:
    """Generalised advantage estimation, from the side of each turn's mover."""
    following = np.roll(values, -1, axis=0)
    following[rollout.cut] = last_values
    advantages = rollout.rewards + gamma * rollout.signs * following - values
    carried = gamma * decay * rollout.signs * ~rollout.cut
    for turn in reversed(range(len(values) - 1)):
        advantages[turn] += carried[turn] * advantages[turn + 1]
    return advantages


class PpoTrainer(arena.Trainer):
    quick_steps = 200_000

    def __init__(self, training: arena.Training, options: PpoOptions) -> None:
        game = training.game
        if options.stochastic and not game.discrete:
            raise arena.InputError("stochastic=true needs discrete actions")
        self._training = training
        self._options = options
        self._inputs = inputs = Inputs(game, options)
        step_bytes = game.blank_observations(1).nbytes + game.action_count
        check_room(game, options.rollout, _COPIES * options.rollout * step_bytes, "rollout")
        self._games = training.environments(
            options.games, plies_or_double(game, options.opening_plies)
        )
        self._turns = -(-options.rollout // len(self._games))
        with seeded(training.rng):
            self._networks = ActorCritic(inputs.policy.network, game.discrete).to(inputs.device)
        self._optimiser = torch.optim.Adam(self._networks.parameters(), eps=1e-5, fused=True)
        self._returns = ReturnScale()
        self._metrics: dict[str, float] = {}

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        unseen = game.rules.simultaneous or game.rules.resample is not None
        exploitable = game.discrete and game.group_size > 1 and unseen
        preset: dict[str, Any] = {} if game.rules.record else _UNCOMPILED
        if game.group_size == 2 and game.perfect_information:
            preset = _DUEL
        return preset | network_defaults(game) | {"stochastic": exploitable}

    def learn(self) -> int:
        with threads(self._options.threads):
            rollout = self._play()
            self._improve(rollout)
        return rollout.rewards.size

    def _play(self) -> Rollout:
        turns, last_seen = [], []
        for turn in range(self._turns):
            batch = self._games.batch
            seen = self._inputs.see(batch.observations)
            actions, played = self._choose(seen, batch)
            after = self._games.step(played)
            signs = np.where(after.mover_changed, -1, 1) * ~after.terminated
            cut = after.terminated | after.truncated | (turn == self._turns - 1)
            turns.append((seen, batch.legal, actions, after.rewards, signs, cut))
            last_seen.append(after.observations[cut])
        columns = [np.array(column) for column in zip(*turns, strict=True)]
        return Rollout._make([*columns, self._inputs.see(np.concatenate(last_seen))])

    @torch.no_grad()
    def _choose(self, seen: Array, batch: arena.Batch) -> tuple[Array, Array]:
        """An action for each game: as it is learned from, and as it is played."""
        outputs = self._networks.actor(self._inputs(seen)).cpu().numpy()
        if (log_spreads := self._networks.log_spreads) is None:
            actions = draw_actions(outputs, batch.legal, batch.keys)
            return actions, actions
        draws = self._training.rng.normal(outputs, log_spreads.exp().cpu().numpy())
        return draws, self._inputs.policy.stretch(np.tanh(draws))

    def _improve(self, rollout: Rollout) -> None:
        options, seen = self._options, _rows(rollout.seen)
        values = self._values(seen).reshape(rollout.rewards.shape)
        last_values = self._values(rollout.last_seen)
        advantages = estimate_advantages(
            rollout, values, last_values, options.gamma, options.gae_lambda
        ).ravel()
        targets = self._returns.standardise(advantages + values.ravel(), self._networks.critic.head)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        legal, actions = _rows(rollout.legal), _rows(rollout.actions)
        order = np.arange(len(seen))
        before = np.concatenate(
            [self._log_chances(rows, seen, legal, actions) for rows in self._batches(order)]
        )
        self._inputs.rescale(seen)  # Only now, since `before` must be the policy that played.
        figures = []
        for _ in range(options.epochs):
            for rows in self._batches(self._training.rng.permutation(order)):
                columns = self._pick(rows, legal, actions, before, advantages, targets)
                figures.append(self._update(self._inputs(seen[rows]), *columns))
        self._metrics = mean_metrics(_METRICS, figures)

    def _update(
        self,
        inputs: Tensor,
        legal: Tensor,
        actions: Tensor,
        before: Tensor,
        advantages: Tensor,
        targets: Tensor,
    ) -> Tensor:
        """One gradient step. `before` is each action's log probability when it was played."""
        options = self._options
        now, entropy = self._networks.judge(inputs, legal, actions)
        ratios = (now - before).exp()
        clipped = ratios.clamp(1 - options.clip, 1 + options.clip)
        policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean()
        value_loss = nn.functional.mse_loss(self._networks.critic(inputs)[:, 0], targets)
        loss = policy_loss + _VALUE_WEIGHT * value_loss - options.entropy * entropy
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, self._training.progress)
        descend(self._optimiser, loss, rate, options.gradient_clip)
        with torch.no_grad():
            kl, share = (ratios - 1 - (now - before)).mean(), (clipped != ratios).float().mean()
            return torch.stack([policy_loss, value_loss, entropy, kl, share])

    @torch.no_grad()
    def _values(self, seen: Array) -> Array:
        outputs = [self._networks.critic(self._inputs(part)) for part in self._batches(seen)]
        mean, spread = self._returns.mean_and_spread()
        return mean + spread * torch.cat(outputs)[:, 0].cpu().numpy()

    @torch.no_grad()
    def _log_chances(self, rows: Array, seen: Array, legal: Array, actions: Array) -> Array:
        logs, _ = self._networks.judge(self._inputs(seen[rows]), *self._pick(rows, legal, actions))
        return logs.cpu().numpy()

    def _batches(self, rows: Array) -> list[Array]:
        """Of equal sizes, since a small remainder would make a noisy update."""
        return np.array_split(rows, -(-len(rows) // self._options.batch_size))

    def _pick(self, rows: Array, *columns: Array) -> list[Tensor]:
        return [self._inputs.tensor(column[rows]) for column in columns]

    def metrics(self) -> dict[str, float]:
        return self._metrics

    def weights(self) -> dict[str, Array]:
        return self._inputs.policy.model(flat_weights(self._networks.actor))

    def start_from(self, model: arena.Model) -> None:
        """The critic, which a model lacks, is soon learned again from the actor's own play."""
        fixed = "hidden", "channels", "centre_on", "sight"
        check_same_network(model, self._options, fixed, self.weights())
        load_flat_weights(self._networks.actor, model.weights["weights"])
        self._inputs.hold(model.weights["scaling"])

    def checkpoint(self) -> dict[str, Array]:
        networks = module_arrays(self._networks, "networks")
        return self._own_arrays() | networks | optimiser_arrays(self._optimiser, "adam")

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._own_arrays(), checkpoint)
        load_module(self._networks, checkpoint, "networks")
        load_optimiser(self._optimiser, checkpoint, "adam")

    def _own_arrays(self) -> dict[str, Array]:
        return {"returns": self._returns.sums} | self._inputs.arrays()


def _rows(column: Array) -> Array:
    """From (turns, games, ...) to (steps, ...)."""
    return column.reshape(len(column) * column.shape[1], *column.shape[2:])
