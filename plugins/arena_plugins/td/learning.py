"""TD(lambda) over afterstates. A game leaves a trail of them, which is learned from backwards."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.td.lookahead import Lookahead, has_ended, rate_moves, standing
from arena_plugins.td.network import Network, adjust, value
from arena_plugins.td.options import TdOptions

_LONGEST_TRAIL = 64


class Learner(NamedTuple):
    network: Network
    coherence: Array
    """(weights, 2); see `adjust`."""
    learning_rate: float
    trace: float
    epsilon: float
    lengths: Array
    """(games,): of each game's trail."""
    indices: Array
    """(games, steps, views): the weights that each afterstate on a trail reads."""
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
        indices=np.zeros((games, _LONGEST_TRAIL, network.indices.shape[1]), network.indices.dtype),
        standings=np.zeros((games, _LONGEST_TRAIL)),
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
            game.step(state, _study(game, state, learner, 0, ahead, opening))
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
        actions[index] = _study(game, states[index], learner, index, ahead, False)


@arena.kernel
def finish(learner: Learner, trail: int, result: float, truncated: bool) -> None:
    """Learn from the end of a game. If it was cut short, its last afterstate is the estimate."""
    if truncated and learner.lengths[trail]:
        learner.lengths[trail] -= 1
        last, network = learner.lengths[trail], learner.network
        future = value(network, learner.indices[trail, last])
        result = learner.standings[trail, last] + network.gamma * future
    _learn_backwards(learner, trail, result)


def _study(
    game: Game, state: State, learner: Learner, trail: int, ahead: Lookahead, opening: bool
) -> int:
    """Choose a move, and add its afterstate to the trail."""
    action = best = rate_moves(game, state, learner.network, ahead)
    if opening or arena.random_float(state) < learner.epsilon:
        action = arena.random_action(ahead.legal, arena.random_key(state))
    # What follows a random move says nothing about the moves before it.
    if action != best or learner.lengths[trail] == _LONGEST_TRAIL:
        _learn_backwards(learner, trail, ahead.worths[best])
    if not has_ended(ahead.afterstates[action]):
        step = learner.lengths[trail]
        for view in range(ahead.indices.shape[1]):
            learner.indices[trail, step, view] = ahead.indices[action, view]
        learner.standings[trail, step] = standing(ahead.afterstates[action])
        learner.lengths[trail] += 1
    return action


@arena.kernel
def _learn_backwards(learner: Learner, trail: int, worth: float) -> None:
    """Move each afterstate towards its lambda-return, given the worth of what came last."""
    network = learner.network
    for step in range(learner.lengths[trail] - 1, -1, -1):
        indices, so_far = learner.indices[trail, step], learner.standings[trail, step]
        target, estimate = worth - so_far, value(network, indices)
        adjust(network, learner.coherence, indices, target - estimate, learner.learning_rate)
        worth = so_far + network.gamma * (estimate + learner.trace * (target - estimate))
    learner.lengths[trail] = 0
