"""`drqn`: the Q-learner with an LSTM, which carries what it has seen through a whole episode."""

from functools import partial
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.replay import Experience
from arena_plugins.common.sequences import SequenceMemory
from arena_plugins.networks.layers import Shape, is_picture
from arena_plugins.networks.policy import best_legal
from arena_plugins.networks.torch_modules import Lstm, keep_states, recall_states
from arena_plugins.networks.torch_runtime import in_tiles, load_for_play, module_arrays
from arena_plugins.value.dqn.agent import recent_frames
from arena_plugins.value.dqn.encoding import Encoding, Inputs
from arena_plugins.value.dqn.network import QNetwork
from arena_plugins.value.dqn.options import QOptions
from arena_plugins.value.dqn.trainer import CnnTrainer, DdqnTrainer, Estimates

_LONGEST_SPAN = 100  # Steps that an LSTM can remember before it has learned anything.
_PRESET = {"frames": 1, "batch_size": 512, "hidden": "64", "reuse": 8}


class DrqnOptions(QOptions):
    lstm: Annotated[int, Field(ge=1, le=2048)] = 64
    """The width of the LSTM, which follows the dense layers."""
    sequence: Annotated[int, Field(ge=1, le=1000)] = 32
    """Steps in a row that are learned from together."""
    burn_in: Annotated[int, Field(ge=0, le=1000)] = 16
    """Steps replayed before those, to bring the LSTM's stored state up to date."""


class RecurrentQNetwork(QNetwork):
    def __init__(self, game: arena.Game, options: DrqnOptions, inputs: Shape) -> None:
        super().__init__(game, options, inputs)
        self.lstm = Lstm(self.head.in_features, options.lstm, _LONGEST_SPAN)
        self.head = nn.Linear(options.lstm, self.head.out_features)

    def unroll(self, planes: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each step's values, and each game's last state. `planes` holds one game after another."""
        features = torch.unflatten(self.features(planes), 0, (len(states), -1))
        outputs, states = self.lstm(features, states)
        return self._action_values(self.head(outputs.flatten(0, 1))), states

    def model_weights(self) -> dict[str, Array]:
        return module_arrays(self, "network")


class DrqnAgent(arena.Agent):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        self.game = game
        options = self._options = DrqnOptions.of(model)
        self._encode = Encoding(game, options, model.weights["scaling"])
        build = partial(RecurrentQNetwork, game, options, self._encode.shape)
        self._network = load_for_play(build, model.weights, "network")

    def act(self, batch: arena.Batch) -> Array:
        states = recall_states(batch, self._network.lstm.state_size)
        values, states = self.step(recent_frames(batch, self._options.frames), states)
        keep_states(batch, states)
        return best_legal(values, batch.legal)

    def step(self, stacks: Array, states: Array) -> tuple[Array, Array]:
        """Each game's values, and its state once it has seen its stack."""
        inputs = self._encode(stacks)
        outputs = in_tiles(self._values_and_states, inputs.planes, states)
        values, states = np.hsplit(outputs, [self.game.action_count])
        return inputs.in_game_order(values), states

    def _values_and_states(self, planes: Tensor, states: Tensor) -> Tensor:
        return torch.hstack(self._network.unroll(planes, states))


class DrqnTrainer(DdqnTrainer):
    _network_options = (*DdqnTrainer._network_options, "lstm")
    _player = DrqnAgent
    _options: DrqnOptions
    _memory: SequenceMemory
    _online: RecurrentQNetwork
    _target: RecurrentQNetwork

    def __init__(self, training: arena.Training, options: DrqnOptions) -> None:
        if training.game.players == 2 and training.opponent is None:
            raise arena.InputError(
                "drqn would remember both players' views in self-play; "
                "train it with --opponent pool, or against an agent"
            )
        if options.hindsight:
            raise arena.InputError(
                "drqn cannot use hindsight, as its LSTM has seen the real goal; use ddqn"
            )
        super().__init__(training, options)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        if is_picture(game.rules.observation):
            return CnnTrainer.defaults(game) | _PRESET | {"learning_rate": 0.001}
        return DdqnTrainer.defaults(game) | _PRESET | {"learning_rate": 0.005}

    def _new_memory(self) -> SequenceMemory:
        game, options, games = self._training.game, self._options, len(self._games)
        return SequenceMemory(game, options.memory, games, options.frames, 2 * options.lstm)

    def _new_network(self) -> RecurrentQNetwork:
        return RecurrentQNetwork(self._training.game, self._options, self._encode.shape)

    def _values_now(self, stacks: Array) -> Tensor:
        values, states = self._unroll(self._online, self._encode(stacks), self._memory.states())
        self._memory.carry(states.cpu().numpy())
        return values

    def _replay(self) -> tuple[Experience, Estimates]:
        """One pass of each network along some sequences gives both ends of every step."""
        options = self._options
        sequences = self._memory.sample_sequences(
            max(1, options.batch_size // options.sequence),
            self._training.rng,
            options.sequence,
            options.burn_in,
            options.gamma,
            options.n_step,
        )
        inputs = self._encode(sequences.observations.reshape(-1, *sequences.observations.shape[2:]))
        places, next_places = self._tensor(sequences.places), self._tensor(sequences.next_places)
        online, _ = self._unroll(self._online, inputs, sequences.states)
        following = self._unroll(self._target, inputs, sequences.states)[0][next_places]
        preferences = online.detach()[next_places] if options.double else following
        return sequences.steps, Estimates(online[places], following, preferences)

    def _unroll(
        self, network: RecurrentQNetwork, inputs: Inputs, states: Array
    ) -> tuple[Tensor, Tensor]:
        values, after = network.unroll(self._tensor(inputs.planes), self._tensor(states))
        return self._in_game_order(values, inputs), after
