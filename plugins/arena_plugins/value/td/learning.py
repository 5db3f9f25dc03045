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


class Learner(NamedTuple):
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


def make_learner(
    game: Game, network: Network, coherence: Array, options: TdOptions, games: int
) -> Learner:
    return Learner(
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
    game: Game, states: States, plies: Array, learner: Learner, ahead: Lookahead, budget: int
) -> int:
    """Play every seat of each game in turn, for up to `budget` steps. Returns the steps left."""
    for index in range(len(states)):
        while budget and not states[index]["done"]:
            state = states[index]
            if learner.restarts:
                learner.candidates[0] += 1
                if arena.random_int(state, learner.candidates[0]) == 0:
                    learner.restart[0] = state
            opening = state["steps"] < plies[index]
            game.step(state, _choose(game, state, learner, 0, ahead, opening))
            budget -= 1
            if state["done"]:
                finish(learner, 0, standing(state), bool(state["truncated"]))
                learner.candidates[0] = 0
                if learner.restarts and arena.random_float(state) < learner.restarts:
                    learner.restart[0]["rng"] = arena.random_key(state)
                    states[index] = learner.restart[0]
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
            arena.prefetch(learner.coherence, ahead.indices[action, view])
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
