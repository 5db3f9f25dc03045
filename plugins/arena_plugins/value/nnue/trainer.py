"""Trains in rounds: games are played with the last round's network, while the next one learns.

No task of a round reads what another writes, so the model is the same on any number of cores.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.common.training import falling_rate, restore_in_place
from arena_plugins.value.board import Board
from arena_plugins.value.nnue.agent import make_searcher
from arena_plugins.value.nnue.examples import (
    Examples,
    choose_move,
    make_examples,
    mix_backwards,
    play_alone,
)
from arena_plugins.value.nnue.learning import descend, export, make_learner
from arena_plugins.value.nnue.network import LAYERS, make_network, refresh, stored
from arena_plugins.value.nnue.options import NnueOptions, suited_to
from arena_plugins.value.nnue.patterns import choose_tuples, make_patterns
from arena_plugins.value.nnue.replay import Replay

_LANES = 16  # Games in progress, each a task of its own.
_COMPILED_EVALUATIONS, _PLAIN_EVALUATIONS = 8000, 500  # For one lane in one round.
_HOSTED_MOVES = 16
_FEWEST_MOVES, _MOST_MOVES = 8, 256  # Of one lane in one round.
_DRAWN_AT_ONCE = 4096


class NnueTrainer(arena.Trainer):
    quick_steps = 200_000
    validation_games = 100
    validation_gap = 500_000

    def __init__(self, training: arena.Training, options: NnueOptions) -> None:
        self._training, self._options = training, options
        self._game = game = training.game
        self._board = Board(game, options, "nnue")
        lanes = min(_LANES if game.compiled else 1, training.games_at_once)
        self._hosted = training.opponent and training.environments(_LANES, options.opening_plies)
        self._lanes = len(self._hosted) if self._hosted else lanes
        evaluations = _COMPILED_EVALUATIONS if game.compiled else _PLAIN_EVALUATIONS
        moves = evaluations // max(options.training_nodes, 1)
        self._moves = _HOSTED_MOVES if self._hosted else min(max(moves, _FEWEST_MOVES), _MOST_MOVES)
        self._states = [] if self._hosted else [self._finished_game() for _ in range(lanes)]
        self._threads = ThreadPoolExecutor(training.jobs if game.compiled else 1)
        self._begin(choose_tuples(self._board, options, training.rng))
        self._error: float | None = None

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        return suited_to(game)

    def learn(self) -> int:
        steps = self._lanes * self._moves
        examples = make_examples(steps, self._patterns.elements)
        keys = self._training.seeds(self._lanes).tolist()
        # Learning goes first, since it is the longest task and cannot be divided.
        tasks: list[Callable[[], None]] = [partial(self._replay_examples, steps)]
        if self._hosted:
            self._play_opponent(self._hosted, examples, keys)
        else:
            tasks += [
                partial(self._play_lane, lane, examples, key) for lane, key in enumerate(keys)
            ]
        for task in [self._threads.submit(task) for task in tasks]:
            task.result()
        examples.continues[self._moves - 1 :: self._moves] = False
        mix_backwards(examples.targets, examples.continues, self._options.trace)
        self._replay.add(examples)
        self._publish()
        return steps

    def status(self) -> str:
        return "" if self._error is None else f"mean squared error {self._error:.4f}"

    def has_learned(self) -> bool:
        return bool(self._learner["seen"].any())

    def weights(self) -> dict[str, Array]:
        return {"tuples": self._tuples, **stored(self._network)}

    def checkpoint(self) -> dict[str, Array]:
        return {"tuples": self._tuples, **self._learned(), **self._replay.checkpoint()}

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._begin(checkpoint["tuples"])
        restore_in_place(self._learned(), checkpoint)
        self._replay.restore(checkpoint)
        self._publish()

    def _begin(self, tuples: Array) -> None:
        options, patterns = self._options, make_patterns(self._board, tuples)
        self._tuples, self._patterns = tuples, patterns
        self._learner = make_learner(patterns, options.width, self._training.rng)
        self._network = make_network(patterns, options.width)
        self._replay = Replay(self._game, options.memory, patterns.elements, patterns.levels)
        self._searchers = [
            make_searcher(self._game, patterns, self._network, options.training_nodes)
            for _ in range(self._lanes)
        ]

    def _learned(self) -> dict[str, Array]:
        return {name: self._learner[name] for name in ("table", "seen", *LAYERS)}

    def _publish(self) -> None:
        export(self._learner, self._network)
        for searcher in self._searchers:
            refresh(self._network, searcher.ahead.accumulator)

    def _finished_game(self) -> arena.States:
        """A lane's states: a game that is over, so that a new one begins, and the start."""
        states = arena.start_states(self._game, self._training.seeds(1).repeat(2))
        if states[1]["done"]:
            raise arena.GameFault(f"the game '{self._game.name}' is over before the first move")
        states[0]["done"] = True
        return states

    def _play_lane(self, lane: int, examples: Examples, key: int) -> None:
        own = Examples(*(each[lane * self._moves : (lane + 1) * self._moves] for each in examples))
        states, searcher, options = self._states[lane], self._searchers[lane], self._options
        play_alone(self._game, states, searcher, own, key, options.epsilon, options.opening_plies)

    def _play_opponent(
        self, games: arena.Environments, examples: Examples, keys: list[int]
    ) -> None:
        game, epsilon = self._game, self._options.epsilon
        for move in range(self._moves):
            states, actions = games.batch.states, np.zeros(len(games), np.int64)
            for lane, searcher in enumerate(self._searchers):
                index, key = lane * self._moves + move, arena.derive_key(keys[lane], move)
                actions[lane] = choose_move(
                    game, states, lane, searcher, examples, index, key, epsilon
                )
            after = games.step(actions)
            examples.continues[move :: self._moves] &= ~(after.terminated | after.truncated)

    def _replay_examples(self, steps: int) -> None:
        if not self._replay.added:
            return
        rng, count = self._training.rng, math.ceil(self._options.reuse * steps)
        rate = falling_rate(self._options.learning_rate, 0, self._training.progress)
        for first in range(0, count, _DRAWN_AT_ONCE):
            size = min(_DRAWN_AT_ONCE, count - first)
            symmetries = rng.integers(len(self._patterns.strides), size=size)
            self._error = descend(self._learner, *self._replay.draw(size, rng), symmetries, rate)
            if not math.isfinite(self._error):
                raise arena.ArenaError("nnue's values are no longer finite; lower learning_rate")
