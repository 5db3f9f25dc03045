"""Trains on the host's games against an opponent, or on its own games, on all cores.

Threads update one table with no lock. They seldom meet on a weight, and a lost update is harmless,
but their order varies, so a run that must repeat uses one thread.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

import arena
from arena import Array, States
from arena_plugins.common.training import check_same_network
from arena_plugins.value.board import Board, BoardOptions
from arena_plugins.value.td.learning import (
    LearningState,
    choose_moves,
    finish,
    make_learning_state,
    play_alone,
)
from arena_plugins.value.td.lookahead import Lookahead, make_lookahead
from arena_plugins.value.td.network import make_network
from arena_plugins.value.td.options import TdOptions, suited_to

_GAMES = 256
_COMPILED_STEPS, _PLAIN_STEPS, _THREAD_STEPS = 10_000, 100, 50_000  # In one call of `learn`.
_VALIDATION_EPISODES = 100  # Scores vary widely, and episodes are cheap.
_TRACE_OF_USE = 1e-12  # Marks a weight as used, since checkpoints leave out the others.


@dataclass
class _Lane:
    """What one thread has to itself."""

    learning: LearningState
    ahead: Lookahead
    states: States
    opening_plies: Array


class TdTrainer(arena.Trainer):
    quick_steps = 300_000

    def __init__(self, training: arena.Training, options: TdOptions) -> None:
        self._training = training
        self._game = game = training.game
        self._options = options
        if options.optimism and game.players > 1:
            raise arena.InputError("td-agent's optimism is a score, so it suits only one player")
        self._board = Board(game, options, "td-agent")
        self._hosted = training.opponent and training.environments(_GAMES, options.opening_plies)
        self._jobs = training.jobs if game.compiled and not self._hosted else 1
        self._threads, self._rng_lock = ThreadPoolExecutor(self._jobs), threading.Lock()
        self._begin(self._board.choose_tuples(options.tuples, training.rng))
        if game.players == 1 and game.compiled:
            self.validation_games = _VALIDATION_EPISODES

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return suited_to(game)

    def learn(self) -> int:
        if self._hosted:
            steps = self._play_opponent(self._hosted, self._lanes[0])
        elif self._jobs == 1 or self._training.repeatable:
            budget = _COMPILED_STEPS if self._game.compiled else _PLAIN_STEPS
            steps = self._play_alone(self._lanes[0], budget)
        else:
            budgets = [_THREAD_STEPS] * self._jobs
            steps = sum(self._threads.map(self._play_alone, self._lanes, budgets))
        if not np.isfinite(self._lanes[0].ahead.worths).all():
            raise arena.ArenaError("td-agent's values are no longer finite; lower learning_rate")
        return steps

    def weights(self) -> dict[str, Array]:
        return {"weights": self._weights, "tuples": self._tuples}

    def start_from(self, model: arena.Model) -> None:
        check_same_network(model, self._options, BoardOptions.model_fields, {})
        self._begin(model.weights["tuples"])
        check_same_network(model, self._options, (), self.weights())
        self._coherence[self._weights != model.weights["weights"]] = _TRACE_OF_USE
        self._weights[:] = model.weights["weights"]

    def checkpoint(self) -> dict[str, Array]:
        """Most weights stand for patterns that never arise, so those are left out."""
        used = self._coherence[:, 1] > 0
        return {
            "tuples": self._tuples,
            "used": np.packbits(used),
            "weights": self._weights[used],
            "coherence": self._coherence.compress(used, axis=0),
        }

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._begin(checkpoint["tuples"])
        used = np.flatnonzero(np.unpackbits(checkpoint["used"]))
        self._weights[used] = checkpoint["weights"]
        self._coherence[used] = checkpoint["coherence"]

    def _begin(self, tuples: Array) -> None:
        network = make_network(self._game, self._board, tuples, self._options.gamma)
        self._tuples, self._weights = tuples, network.weights
        if self._options.optimism:
            self._weights[:] = self._options.optimism / network.indices.shape[1]
        self._coherence = np.zeros((len(self._weights), 2), np.float32)
        self._lanes = [self._make_lane() for _ in range(self._jobs)]

    def _make_lane(self) -> _Lane:
        game, options = self._game, self._options
        network = make_network(game, self._board, self._tuples, options.gamma, self._weights)
        games = len(self._hosted) if self._hosted else 1
        learning = make_learning_state(game, network, self._coherence, options, games)
        no_games, no_plies = game.blank_states(0), np.zeros(0, np.int64)
        return _Lane(learning, make_lookahead(game, network), no_games, no_plies)

    def _play_alone(self, lane: _Lane, budget: int) -> int:
        game, left = self._game, budget
        while left := play_alone(
            game, lane.states, lane.opening_plies, lane.learning, lane.ahead, left
        ):
            self._start_games(lane)
        return budget

    def _start_games(self, lane: _Lane) -> None:
        game, training, most_plies = self._game, self._training, self._options.opening_plies
        with self._rng_lock:
            seeds = training.seeds(min(_GAMES, training.games_at_once))
            lane.states = arena.start_states(game, seeds)
            lane.opening_plies = training.rng.integers(most_plies + 1, size=len(seeds))
        if all(state["done"] for state in lane.states):
            raise arena.GameFault(f"the game '{game.name}' is over before the first move")

    def _play_opponent(self, games: arena.Environments, lane: _Lane) -> int:
        batch, actions = games.batch, np.zeros(len(games), np.int64)
        choose_moves(self._game, batch.states, lane.learning, lane.ahead, actions)
        sides = 1.0 - 2.0 * batch.players
        after = games.step(actions)
        for index in np.flatnonzero(after.terminated | after.truncated).tolist():
            result = sides[index] * after.outcomes[index]
            finish(lane.learning, index, result, bool(after.truncated[index]))
        return len(games)
