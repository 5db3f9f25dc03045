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
_VALIDATION_EPISODES = 100  # Scores vary widely, and episodes are cheap.


class TdTrainer(arena.Trainer):
    quick_steps = 300_000

    def __init__(self, training: arena.Training, options: TdOptions) -> None:
        self._training = training
        self._game = game = training.game
        self._options = options
        self._board = Board(game, options)
        self._hosted = training.opponent and training.environments(_GAMES, options.opening_plies)
        self._begin(self._board.choose_tuples(options.tuples, training.rng))
        self._states = game.blank_states(0)
        self._plies = np.zeros(0, np.int64)
        if game.players == 1 and game.compiled:
            self.validation_games = _VALIDATION_EPISODES

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return suited_to(game)

    def learn(self) -> int:
        steps = self._play_opponent(self._hosted) if self._hosted else self._play_alone()
        if not np.isfinite(self._ahead.worths).all():
            raise arena.ArenaError("td-agent's values are no longer finite; lower learning_rate")
        return steps

    def weights(self) -> dict[str, Array]:
        return {"weights": self._learner.network.weights, "tuples": self._tuples}

    def checkpoint(self) -> dict[str, Array]:
        """Most weights stand for patterns that never arise, so those are left out."""
        weights, coherence = self._learner.network.weights, self._learner.coherence
        used = coherence[:, 1] > 0
        return {
            "tuples": self._tuples,
            "used": np.packbits(used),
            "weights": weights[used],
            "coherence": coherence.compress(used, axis=0),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._begin(checkpoint["tuples"])
        used = np.flatnonzero(np.unpackbits(checkpoint["used"]))
        self._learner.network.weights[used] = checkpoint["weights"]
        self._learner.coherence[used] = checkpoint["coherence"]

    def _begin(self, tuples: Array) -> None:
        network = make_network(self._game, self._board, tuples, self._options.gamma)
        self._tuples = tuples
        self._ahead = make_lookahead(self._game, network)
        games = len(self._hosted) if self._hosted else 1
        self._learner = make_learner(network, self._options, games)

    def _play_alone(self) -> int:
        game, training = self._game, self._training
        left = budget = _COMPILED_STEPS if game.compiled else _PLAIN_STEPS
        while left := play_alone(game, self._states, self._plies, self._learner, self._ahead, left):
            seeds = training.seeds(min(_GAMES, training.games_at_once))
            self._states = arena.start_states(game, seeds)
            self._plies = training.rng.integers(self._options.opening_plies + 1, size=len(seeds))
            if all(state["done"] for state in self._states):
                raise arena.GameFault(f"the game '{game.name}' is over before the first move")
        return budget

    def _play_opponent(self, games: arena.Environments) -> int:
        batch, actions = games.batch, np.zeros(len(games), np.int64)
        choose_moves(self._game, batch.states, self._learner, self._ahead, actions)
        sides = 1.0 - 2.0 * batch.players
        after = games.step(actions)
        for index in np.flatnonzero(after.terminated | after.truncated).tolist():
            result = sides[index] * after.outcomes[index]
            finish(self._learner, index, result, bool(after.truncated[index]))
        return len(games)
