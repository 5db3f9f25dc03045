"""Feeds the learner with games: its own, in compiled code, or the host's against an opponent."""

from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.td.layout import Board
from arena_plugins.td.learning import choose_moves, finish, make_learner, play_alone
from arena_plugins.td.lookahead import make_lookahead
from arena_plugins.td.network import make_network
from arena_plugins.td.options import TdOptions, suited_to

_GAMES = 256
_COMPILED_STEPS, _PLAIN_STEPS = 10_000, 100  # In one call of `learn`.


class TdTrainer(arena.Trainer):
    quick_steps = 300_000

    def __init__(self, training: arena.Training, options: TdOptions) -> None:
        self._training = training
        self._game = game = training.game
        self._most_plies = options.opening_plies
        board = Board(game, options)
        # The run's generator is fresh here, even on resuming, so the same tuples come again.
        self._tuples = board.choose_tuples(options.tuples, training.rng)
        network = make_network(game, board, self._tuples, options.gamma)
        self._ahead = make_lookahead(game, network)
        self._hosted = training.opponent and training.environments(_GAMES, self._most_plies)
        self._learner = make_learner(network, options, len(self._hosted) if self._hosted else 1)
        self._states = game.blank_states(0)
        self._plies = np.zeros(0, np.int64)

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return suited_to(game)

    def learn(self) -> int:
        return self._play_opponent(self._hosted) if self._hosted else self._play_alone()

    def weights(self) -> dict[str, Array]:
        return {"weights": self._learner.network.weights, "tuples": self._tuples}

    def checkpoint(self) -> dict[str, Array]:
        return {"weights": self._learner.network.weights, "coherence": self._learner.coherence}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        for name, array in self.checkpoint().items():
            array[...] = checkpoint.pop(name)  # Each is freed before the next takes up memory.

    def _play_alone(self) -> int:
        game, training = self._game, self._training
        budget = _COMPILED_STEPS if game.compiled else _PLAIN_STEPS
        left = budget
        while True:
            left -= play_alone(game, self._states, self._plies, self._learner, self._ahead, left)
            if left == 0:
                return budget
            seeds = training.seeds(min(_GAMES, training.games_at_once))
            self._states = arena.start_states(game, seeds)
            self._plies = training.rng.integers(self._most_plies + 1, size=len(seeds))

    def _play_opponent(self, games: arena.Environments) -> int:
        batch, actions = games.batch, np.zeros(len(games), np.int64)
        choose_moves(self._game, batch.states, self._learner, self._ahead, actions)
        sides = 1.0 - 2.0 * batch.players
        after = games.step(actions)
        for index in np.flatnonzero(after.terminated | after.truncated).tolist():
            result = sides[index] * after.outcomes[index]
            finish(self._learner, index, result, bool(after.truncated[index]))
        return len(games)
