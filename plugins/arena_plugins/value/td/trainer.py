"""TD(lambda) over afterstates. A game's trajectory of them is learned from backwards.

The games are the trainer's own, in compiled code, or the host's against an opponent.
"""

from typing import Any, NamedTuple

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.board import Board
from arena_plugins.value.minimax import has_ended, standing
from arena_plugins.value.td.agent import Lookahead, make_lookahead, rate_moves
from arena_plugins.value.td.network import Network, adjust, make_network, value
from arena_plugins.value.td.options import TdOptions, suited_to

_MOST_STEPS = 64  # Of a trajectory.
_GAMES = 256
_COMPILED_STEPS, _PLAIN_STEPS = 10_000, 100  # In one call of `learn`.
_VALIDATION_EPISODES = 100  # Scores vary widely, and episodes are cheap.


class Learner(NamedTuple):
    network: Network
    coherence: Array
    """(weights, 2); see `adjust`."""
    learning_rate: float
    trace: float
    epsilon: float
    lengths: Array
    """(games,): of each game's trajectory."""
    indices: Array
    """(games, steps, views): the weights that each afterstate on a trajectory reads."""
    standings: Array
    """(games, steps)"""


def make_learner(network: Network, options: TdOptions, games: int) -> Learner:
    return Learner(
        network=network,
        coherence=np.zeros((len(network.weights), 2), np.float32),
        learning_rate=options.learning_rate,
        trace=options.trace,
        epsilon=options.epsilon,
        lengths=np.zeros(games, np.int64),
        indices=np.zeros((games, _MOST_STEPS, network.indices.shape[1]), network.indices.dtype),
        standings=np.zeros((games, _MOST_STEPS)),
    )


@blames_game
@arena.kernel
def play_alone(
    game: Game, states: States, plies: Array, learner: Learner, ahead: Lookahead, budget: int
) -> int:
    """Play every seat of each game in turn, for up to `budget` steps. Returns the steps left."""
    for index in range(len(states)):
        state = states[index]
        while budget and not state["done"]:
            opening = state["steps"] < plies[index]
            game.step(state, _choose(game, state, learner, 0, ahead, opening))
            budget -= 1
            if state["done"]:
                finish(learner, 0, standing(state), bool(state["truncated"]))
    return budget


@blames_game
@arena.kernel
def choose_moves(
    game: Game, states: States, learner: Learner, ahead: Lookahead, actions: Array
) -> None:
    """One move in each of the games that the host plays against an opponent."""
    for index in range(len(states)):
        actions[index] = _choose(game, states[index], learner, index, ahead, False)


@arena.kernel
def finish(learner: Learner, row: int, result: float, truncated: bool) -> None:
    """Learn from the end of a game. If it was cut short, its last afterstate is the estimate."""
    if truncated and learner.lengths[row]:
        learner.lengths[row] -= 1
        last, network = learner.lengths[row], learner.network
        future = value(network, learner.indices[row, last])
        result = learner.standings[row, last] + network.gamma * future
    _learn_backwards(learner, row, result)


def _choose(
    game: Game, state: State, learner: Learner, row: int, ahead: Lookahead, opening: bool
) -> int:
    """Choose a move, and add its afterstate to the trajectory of the game in `row`."""
    action = best = rate_moves(game, state, learner.network, ahead)
    if opening or arena.random_float(state) < learner.epsilon:
        action = arena.random_action(ahead.legal, arena.random_key(state))
    # What follows a random move says nothing about the moves before it.
    if action != best or learner.lengths[row] == _MOST_STEPS:
        _learn_backwards(learner, row, ahead.worths[best])
    if not has_ended(ahead.afterstates[action]):
        step = learner.lengths[row]
        for view in range(ahead.indices.shape[1]):
            learner.indices[row, step, view] = ahead.indices[action, view]
        learner.standings[row, step] = standing(ahead.afterstates[action])
        learner.lengths[row] += 1
    return action


@arena.kernel
def _learn_backwards(learner: Learner, row: int, worth: float) -> None:
    """Move each afterstate towards its lambda-return, given the worth of what came last."""
    network = learner.network
    for step in range(learner.lengths[row] - 1, -1, -1):
        indices, so_far = learner.indices[row, step], learner.standings[row, step]
        target, estimate = worth - so_far, value(network, indices)
        adjust(network, learner.coherence, indices, target - estimate, learner.learning_rate)
        worth = so_far + network.gamma * (estimate + learner.trace * (target - estimate))
    learner.lengths[row] = 0


class TdTrainer(arena.Trainer):
    quick_steps = 300_000

    def __init__(self, training: arena.Training, options: TdOptions) -> None:
        self._training = training
        self._game = game = training.game
        self._options = options
        self._board = Board(game, options, "td-agent")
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
