"""Deep Q-learning: plays many games at once, remembers them, and learns from the memory."""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import arena
from arena import Array
from arena_plugins.common.hindsight import memory_with_hindsight
from arena_plugins.common.replay import Experience, ReplayMemory, affordable_steps
from arena_plugins.common.training import (
    check_same_network,
    falling_rate,
    plies_or_double,
    restore_in_place,
)
from arena_plugins.networks.autoencoder import Autoencoder, Encoder, vision_stage
from arena_plugins.networks.layers import is_picture
from arena_plugins.networks.policy import Normaliser, add_observations, best_legal
from arena_plugins.networks.pretraining import Pretraining
from arena_plugins.networks.torch_runtime import (
    choose_device,
    descend,
    load_module,
    load_optimiser,
    module_arrays,
    optimiser_arrays,
    seeded,
    threads,
)
from arena_plugins.value.dqn.actors import Actors, Player
from arena_plugins.value.dqn.agent import QAgent
from arena_plugins.value.dqn.consolidation import METHODS, Consolidation
from arena_plugins.value.dqn.curiosity import Curiosity
from arena_plugins.value.dqn.encoding import Encoding, Inputs, NetworkOptions
from arena_plugins.value.dqn.network import QNetwork
from arena_plugins.value.dqn.options import QOptions
from arena_plugins.value.dqn.presets import preset

_TURNS_PER_CALL = 16
_FINAL_RATE_SHARE = 0.05
_RECENT_UPDATES = 20  # About how many a metric is averaged over.
_FIRST_CORRECTION = 0.4  # Prioritised replay's beta, which rises to 1 over the run.


class Estimates(NamedTuple):
    """The value of every action, for each row of an `Experience`."""

    now: Tensor
    following: Tensor
    """At the next observation, by the target network."""
    preferences: Tensor
    """The same, by the network that picks the next action."""


class DdqnTrainer(arena.Trainer):
    quick_steps = 50_000
    _network_options = tuple(NetworkOptions.model_fields)
    _player: Player = QAgent

    def __init__(self, training: arena.Training, options: QOptions) -> None:
        game = training.game
        if options.frames > 1 and game.players == 2 and training.opponent is None:
            raise arena.InputError(
                f"frames={options.frames} would stack both players' views in self-play; "
                "use --opponent pool"
            )
        self._training = training
        self._options = options
        plies = plies_or_double(game, options.opening_plies)
        self.uses_cluster = bool(options.actors)
        self._games = (
            Actors(training, options, self._player)
            if options.actors
            else training.environments(options.games, plies)
        )
        self._memory = self._new_memory()
        self._normaliser = Normaliser(game.rules.observation)
        self._encode = Encoding(game, options, self._normaliser.scaling())
        self._device = choose_device(options.device)
        self._pretraining = None
        with seeded(training.rng):
            self._online = self._new_network().to(self._device)
            if isinstance(encoder := self._online.encoder, Encoder):
                stage = vision_stage(Autoencoder(encoder).to(self._device), options.vision_updates)
                self._pretraining = Pretraining(training, stage)
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._optimiser = torch.optim.Adam(self._online.parameters(), fused=True)
        self._updates = np.zeros((), np.int64)
        self._recent: dict[str, float] = {}
        self._curiosity = Curiosity(training, options) if options.curiosity else None
        self._consolidation: Consolidation | None = None
        if method := METHODS.get(options.consolidation):
            self._consolidation = method(self._online, options.consolidation_strength, training.rng)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return preset(game) | {"memory": affordable_steps(game, QOptions().memory)}

    def _new_memory(self) -> ReplayMemory:
        game, options, games = self._training.game, self._options, len(self._games)
        return memory_with_hindsight(
            game, options.memory, games, options.frames, options.hindsight, options.reward_scale
        )

    def _new_network(self) -> QNetwork:
        return QNetwork(self._training.game, self._options, self._encode.shape)

    def learn(self) -> int:
        options = self._options
        with threads(options.threads):
            if self._pretraining and not self._pretraining.finished:
                steps = self._pretraining.learn()
                self._move_target(1)  # It must see through the same encoder.
                return steps
            for _ in range(_TURNS_PER_CALL):
                self._play_turn()
                due = (self._memory.added - options.warm_up) * options.reuse / options.batch_size
                while self._updates < due:
                    self._update()
        return _TURNS_PER_CALL * len(self._games)

    def has_learned(self) -> bool:
        return bool(self._updates)

    def _play_turn(self) -> None:
        """One epsilon-greedy move in each game, which goes into the memory."""
        if isinstance(self._games, Actors):
            observations, actions, after = self._games.next_turn(
                self._memory, self._playing_weights
            )
            self._see(observations)
        else:
            batch = self._games.batch
            greedy = best_legal(self._see(batch.observations), batch.legal)
            exploring = self._training.rng.random(len(batch)) < self._epsilon()
            actions = np.where(exploring, batch.random_actions(), greedy)
            after = self._games.step(actions)
        self._memory.add(actions, after.rewards * self._options.reward_scale, after)

    def _see(self, observations: Array) -> Array:
        """Note them in the memory, with any LSTM's state. Returns the values of the actions."""
        stacks = self._memory.see(observations)
        if self._memory.added < self._options.warm_up:
            add_observations(self._normaliser.sums, stacks[:, -1])
            self._encode.scaling[:] = self._normaliser.scaling()
        with torch.no_grad():
            return self._values_now(stacks).cpu().numpy()

    def _epsilon(self) -> float:
        options = self._options
        epsilons = options.epsilon_start, options.epsilon_end
        return float(np.interp(self._memory.added, (0, options.epsilon_steps), epsilons))

    def _values_now(self, stacks: Array) -> Tensor:
        return self._values(self._online, self._encode(stacks))

    def _replay(self) -> tuple[Experience, Estimates]:
        options, rng = self._options, self._training.rng
        sample = self._memory.sample(options.batch_size, rng, options.gamma, options.n_step)
        with torch.no_grad():
            inputs = self._encode(sample.next_observations)
            following = self._values(self._target, inputs)
            preferences = self._values(self._online, inputs) if options.double else following
        now = self._values(self._online, self._encode(sample.observations))
        return sample, Estimates(now, following, preferences)

    def _update(self) -> None:
        """Move the values of some remembered actions towards what followed them."""
        options, progress, tensor = self._options, self._training.progress, self._tensor
        sample, (now, following, preferences) = self._replay()
        values = now.gather(1, tensor(sample.actions).long()[:, None])[:, 0]
        best = preferences.where(tensor(sample.next_legal), -torch.inf).argmax(1, keepdim=True)
        future = following.gather(1, best)[:, 0]
        targets = tensor(self._returns(sample)) + tensor(sample.discounts) * future

        correction = _FIRST_CORRECTION + (1 - _FIRST_CORRECTION) * progress
        importance = (sample.priorities.min() / sample.priorities) ** correction
        losses = functional.huber_loss(values, targets, reduction="none")
        loss = (losses * tensor(importance.astype(np.float32))).mean()
        self._note(loss=loss.item(), mean_value=values.mean().item())
        if self._consolidation:
            loss = self._consolidation.penalised(loss, now)
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, progress)
        descend(self._optimiser, loss, rate, options.gradient_clip)

        errors = (targets - values.detach()).cpu().numpy()
        if not np.isfinite(errors).all():
            raise arena.ArenaError(
                "the action values are no longer finite; lower learning_rate or reward_scale"
            )
        if options.prioritised:
            self._memory.prioritise(sample.slots, errors, options.prioritised)
        self._updates += 1
        if self._updates % options.target_period == 0:
            self._move_target(options.tau)

    def _returns(self, sample: Experience) -> Array:
        if not self._curiosity:
            return sample.returns
        steps = self._memory.single_steps(sample.slots)
        bonuses = self._curiosity.bonuses(steps, self._encode.scaling)
        self._note(curiosity_bonus=bonuses.mean().item())
        return sample.returns + bonuses

    def _move_target(self, share: float) -> None:
        pairs = zip(self._target.parameters(), self._online.parameters(), strict=True)
        for target, online in pairs:
            target.lerp_(online.detach(), share)

    def _values(self, network: QNetwork, inputs: Inputs) -> Tensor:
        return self._in_game_order(network(self._tensor(inputs.planes)), inputs)

    def _in_game_order(self, values: Tensor, inputs: Inputs) -> Tensor:
        return values if inputs.outputs is None else values.gather(1, self._tensor(inputs.outputs))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _note(self, **figures: float) -> None:
        for name, figure in figures.items():
            mean = self._recent.get(name, figure)
            self._recent[name] = mean + (figure - mean) / _RECENT_UPDATES

    def metrics(self) -> dict[str, float]:
        return {"epsilon": self._epsilon(), **self._recent}

    def status(self) -> str:
        return self._pretraining.status if self._pretraining and not self._memory.added else ""

    def weights(self) -> dict[str, Array]:
        importance = self._consolidation.model_weights() if self._consolidation else {}
        return self._playing_weights() | importance

    def _playing_weights(self) -> dict[str, Array]:
        return self._online.model_weights() | {"scaling": self._encode.scaling}

    def start_from(self, model: arena.Model) -> None:
        check_same_network(model, self._options, self._network_options, self.weights())
        self._online.load_model_weights(model.weights)
        self._move_target(1)
        self._normaliser.hold(model.weights["scaling"])
        self._encode.scaling[:] = model.weights["scaling"]
        if self._pretraining:
            self._pretraining.skip()
        if self._consolidation:
            self._consolidation.protect(model)

    def checkpoint(self) -> dict[str, Array]:
        return {
            **self._own_arrays(),
            **module_arrays(self._online, "online"),
            **module_arrays(self._target, "target"),
            **optimiser_arrays(self._optimiser, "adam"),
            **(self._pretraining.arrays() if self._pretraining else {}),
            **(self._consolidation.arrays() if self._consolidation else {}),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        restore_in_place(self._own_arrays(), checkpoint)
        self._memory.abandon_episodes()
        load_module(self._online, checkpoint, "online")
        load_module(self._target, checkpoint, "target")
        load_optimiser(self._optimiser, checkpoint, "adam")
        if self._pretraining:
            self._pretraining.restore(checkpoint)
        if self._consolidation:
            self._consolidation.restore(checkpoint)

    def _own_arrays(self) -> dict[str, Array]:
        scaling = {"sums": self._normaliser.sums, "scaling": self._encode.scaling}
        curiosity = self._curiosity.arrays() if self._curiosity else {}
        return {"updates": self._updates, **scaling, **curiosity, **self._memory.arrays()}


class DqnTrainer(DdqnTrainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return DdqnTrainer.defaults(game) | {"double": False}


class CnnTrainer(DdqnTrainer):
    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        channels = "16x32" if is_picture(game.rules.observation) else "32x32"
        return DdqnTrainer.defaults(game) | {"channels": channels, "hidden": "128"}
