"""Plays many games by search, and trains the network on each once it is over."""

from typing import Any

import numpy as np

import arena
from arena import Array
from arena_plugins.alphazero.learner import Learner
from arena_plugins.alphazero.options import AlphaZeroOptions
from arena_plugins.alphazero.replay import Examples, Replay, row_bytes
from arena_plugins.alphazero.search import Search, most_trees
from arena_plugins.common.options import plies_or_double
from arena_plugins.common.training import falling_rate, restore_in_place
from arena_plugins.deep.runtime import threads
from arena_plugins.replay.capacity import usual_capacity

_FINAL_RATE_SHARE = 0.05
_NOISE_CONCENTRATION = 10.0  # Shared among the legal actions, as AlphaZero's roughly was.
_VALIDATION_GAP = 10_000  # A validation searches a few thousand moves.
_PLAIN_GAMES = 32  # Rules in plain Python cost more than the network, so batches gain little.


class AlphaZeroTrainer(arena.Trainer):
    quick_steps = 10_000
    validation_games = 100

    def __init__(self, training: arena.Training, options: AlphaZeroOptions) -> None:
        game = training.game
        self._training = training
        self._options = options
        self._replay = Replay(game, options.memory)
        self._learner = Learner(training, options)
        self._search = Search(game, options.simulations, options.exploration)
        self._games = training.environments(
            min(options.games, most_trees(game, options.simulations)),
            plies_or_double(game, options.opening_plies),
        )
        self._histories: list[list[tuple[Any, ...]]] = [[] for _ in range(len(self._games))]
        self._updates = np.zeros((), np.int64)
        if training.opponent is None:  # A pool needs each validation's snapshot.
            self.validation_gap = _VALIDATION_GAP

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        options: dict[str, Any] = {
            "memory": usual_capacity(AlphaZeroOptions().memory, row_bytes(game)),
            "network": "conv" if len(game.rules.observation.shape) > 1 else "dense",
        }
        return options if game.compiled else options | {"games": _PLAIN_GAMES}

    def learn(self) -> int:
        options, training = self._options, self._training
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, training.progress)
        with threads(options.threads):
            self._play_one_move()
            while self._updates < self._replay.added * options.reuse // options.batch_size:
                self._learner.update(self._replay.sample(options.batch_size, training.rng), rate)
                self._updates += 1
        return len(self._games)

    def weights(self) -> dict[str, Array]:
        return self._learner.weights()

    def checkpoint(self) -> dict[str, Array]:
        return self._own_arrays() | self._learner.checkpoint()

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._learner.restore(checkpoint)
        restore_in_place(self._own_arrays(), checkpoint)

    def _own_arrays(self) -> dict[str, Array]:
        return {"updates": self._updates, **self._replay.arrays()}

    def _play_one_move(self) -> None:
        batch = self._games.batch
        found = self._search.run(batch.states, self._learner.evaluate, self._add_noise)
        policies = found.visits / self._options.simulations
        seen, seats = batch.observations.reshape(len(batch), -1), batch.players
        rows = zip(seen, seats, batch.legal, policies, found.values, strict=True)
        for history, row in zip(self._histories, rows, strict=True):
            history.append(row)

        early = np.array(
            [len(history) <= self._options.sampled_moves for history in self._histories]
        )
        drawn = self._training.rng.multinomial(1, policies).argmax(axis=1)
        after = self._games.step(np.where(early, drawn, found.best))
        results = after.outcomes.astype(np.float64)
        if (cut := after.truncated).any():  # Nobody has won yet, so the network judges.
            changed = after.mover_changed[cut]
            _, values = self._learner.evaluate(after.observations[cut], seats[cut] ^ changed)
            results[cut] = np.where(changed, -values, values)
        for index in np.flatnonzero(after.terminated | cut):
            self._remember(self._histories[index], results[index])
            self._histories[index] = []

    def _add_noise(self, priors: Array) -> Array:
        legal, share = self._games.batch.legal, self._options.noise
        shapes = legal * _NOISE_CONCENTRATION / legal.sum(axis=1, keepdims=True)
        draws = self._training.rng.gamma(shapes)
        return (1 - share) * priors + share * draws / draws.sum(axis=1, keepdims=True)

    def _remember(self, history: list[tuple[Any, ...]], result: float) -> None:
        """Blend each search's value with what came after it. `result` is the last mover's."""
        played = Examples(*map(np.array, zip(*history, strict=True)))
        seats, values = played.seats, played.values
        later, later_seat = result, seats[-1]
        for step in reversed(range(len(history))):
            later = later if seats[step] == later_seat else -later
            values[step] += self._options.trace * (later - values[step])
            later, later_seat = values[step], seats[step]
        self._replay.add(played)
