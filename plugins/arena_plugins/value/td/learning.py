"""TD(lambda) over afterstates. A game's trajectory of them is learned from backwards."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.minimax import has_ended, standing
from arena_plugins.value.td.lookahead import Lookahead, rate_moves
from arena_plugins.value.td.network import Network, adjust, value
from arena_plugins.value.td.options import TdOptions

_MOST_STEPS = 64  # Of a trajectory.


class LearningState(NamedTuple):
    network: Network
    coherence: Array
    """(weights, 2); see `adjust`."""
    learning_rate: float
    trace: float
    epsilon: float
    restarts: float
    restart: States
    """(1,): a position drawn evenly from those since the game began, or last restarted."""
    candidates: Array
    """(1,): how many it was drawn from."""
    lengths: Array
    """(games,): of each game's trajectory."""
    indices: Array
    """(games, steps, views): the weights that each afterstate on a trajectory reads."""
    standings: Array
    """(games, steps)"""


def make_learning_state(
    game: Game, network: Network, coherence: Array, options: TdOptions, games: int
) -> LearningState:
    return LearningState(
        network=network,
        coherence=coherence,
        learning_rate=options.learning_rate,
        trace=options.trace,
        epsilon=options.epsilon,
        restarts=options.restarts,
        restart=game.blank_states(1),
        candidates=np.zeros(1, np.int64),
        lengths=np.zeros(games, np.int64),
        indices=np.zeros((games, _MOST_STEPS, network.indices.shape[1]), network.indices.dtype),
        standings=np.zeros((games, _MOST_STEPS)),
    )


@blames_game
@arena.kernel
def play_alone(
    game: Game, states: States, plies: Array, learning: LearningState, ahead: Lookahead, budget: int
) -> int:
    """Play every seat of each game in turn, for up to `budget` steps. Returns the steps left."""
    for index in range(len(states)):
        while budget and not states[index]["done"]:
            state = states[index]
            if learning.restarts:
                learning.candidates[0] += 1
                if arena.random_int(state, learning.candidates[0]) == 0:
                    learning.restart[0] = state
            opening = state["steps"] < plies[index]
            game.step(state, _choose(game, state, learning, 0, ahead, opening))
            budget -= 1
            if state["done"]:
                finish(learning, 0, standing(state), bool(state["truncated"]))
                learning.candidates[0] = 0
                if learning.restarts and arena.random_float(state) < learning.restarts:
                    learning.restart[0]["rng"] = arena.random_key(state)
                    states[index] = learning.restart[0]
    return budget


@blames_game
@arena.kernel
def choose_moves(
    game: Game, states: States, learning: LearningState, ahead: Lookahead, actions: Array
) -> None:
    """One move in each of the games that the host plays against an opponent."""
    for index in range(len(states)):
        actions[index] = _choose(game, states[index], learning, index, ahead, False)


@arena.kernel
def finish(learning: LearningState, row: int, result: float, truncated: bool) -> None:
    """Learn from the end of a game. If it was cut short, its last afterstate is the estimate."""
    if truncated and learning.lengths[row]:
        learning.lengths[row] -= 1
        last, network = learning.lengths[row], learning.network
        future = value(network, learning.indices[row, last])
        result = learning.standings[row, last] + network.gamma * future
    _learn_backwards(learning, row, result)


def _choose(
    game: Game, state: State, learning: LearningState, row: int, ahead: Lookahead, opening: bool
) -> int:
    """Choose a move, and add its afterstate to the trajectory of the game in `row`."""
    action = best = rate_moves(game, state, learning.network, ahead)
    if opening or arena.random_float(state) < learning.epsilon:
        action = arena.random_action(ahead.legal, arena.random_key(state))
    # What follows a random move says nothing about the moves before it.
    if action != best or learning.lengths[row] == _MOST_STEPS:
        _learn_backwards(learning, row, ahead.worths[best])
    if not has_ended(ahead.afterstates[action]):
        step = learning.lengths[row]
        for view in range(ahead.indices.shape[1]):
            learning.indices[row, step, view] = ahead.indices[action, view]
            arena.prefetch(learning.coherence, ahead.indices[action, view])
        learning.standings[row, step] = standing(ahead.afterstates[action])
        learning.lengths[row] += 1
    return action


@arena.kernel
def _learn_backwards(learning: LearningState, row: int, worth: float) -> None:
    """Move each afterstate towards its lambda-return, given the worth of what came last."""
    network = learning.network
    for step in range(learning.lengths[row] - 1, -1, -1):
        indices, so_far = learning.indices[row, step], learning.standings[row, step]
        target, estimate = worth - so_far, value(network, indices)
        adjust(network, learning.coherence, indices, target - estimate, learning.learning_rate)
        worth = so_far + network.gamma * (estimate + learning.trace * (target - estimate))
    learning.lengths[row] = 0
