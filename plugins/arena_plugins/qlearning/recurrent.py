"""`drqn`: the Q-learner with an LSTM, which carries what it has seen through a whole episode."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

import arena
from arena import Array
from arena_plugins.deep.lstm import keep_states, recall_states
from arena_plugins.deep.tiles import in_tiles, load_for_play
from arena_plugins.qlearning.agent import best_legal, recent_frames
from arena_plugins.qlearning.encoding import Encoding
from arena_plugins.qlearning.learner import Estimates, RecurrentLearner
from arena_plugins.qlearning.network import RecurrentQNetwork
from arena_plugins.qlearning.options import DrqnOptions
from arena_plugins.qlearning.presets import recurrent_preset
from arena_plugins.qlearning.trainer import DdqnTrainer
from arena_plugins.replay.memory import Experience
from arena_plugins.replay.sequences import SequenceMemory


class DrqnAgent(arena.Agent):
    def __init__(self, game: arena.Game, model: arena.Model) -> None:
        self.game = game
        design = self._design = DrqnOptions.of(model)
        self._encode = Encoding(game, design, model.weights["scaling"])
        build = partial(RecurrentQNetwork, game, design, self._encode.shape, design.lstm)
        self._network = load_for_play(build, model.weights, "network")

    def act(self, batch: arena.Batch) -> Array:
        states = recall_states(batch, self._network.lstm.state_size)
        values, states = self.step(recent_frames(batch, self._design.frames), states)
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
    _options: DrqnOptions
    _memory: SequenceMemory
    _learner: RecurrentLearner

    def __init__(self, training: arena.Training, options: DrqnOptions) -> None:
        if training.game.players == 2 and training.opponent is None:
            raise arena.InputError(
                "drqn would remember both players' views in self-play; "
                "train it with --opponent pool, or against an agent"
            )
        super().__init__(training, options)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return recurrent_preset(game)

    def _new_memory(self) -> SequenceMemory:
        game, options, games = self._training.game, self._options, len(self._games)
        return SequenceMemory(game, options.memory, games, options.frames, 2 * options.lstm)

    def _new_learner(self) -> RecurrentLearner:
        options, encoding = self._options, self._encoding
        network = RecurrentQNetwork(self._training.game, options, encoding.shape, options.lstm)
        return RecurrentLearner(network, encoding, options)

    def _values(self, stacks: Array) -> Array:
        values, states = self._learner.step(stacks, self._memory.states())
        self._memory.carry(states)
        return values

    def _replay(self) -> tuple[Experience, Estimates]:
        options = self._options
        sequences = self._memory.sample_sequences(
            max(1, options.batch_size // options.sequence),
            self._training.rng,
            options.sequence,
            options.burn_in,
            options.gamma,
            options.n_step,
        )
        return sequences.steps, self._learner.estimate_along(sequences)
