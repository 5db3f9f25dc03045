"""Rates each move of a position by what the network makes of its afterstate."""

import math
from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.value.minimax import has_ended, observe, side, standing
from arena_plugins.value.td.network import Network, locate, value


class Lookahead(NamedTuple):
    """Room to work in, with one entry for each action of the position last rated."""

    legal: Array
    worths: Array
    """The first seat's standing so far, plus what the network expects to follow."""
    indices: Array
    afterstates: States
    observation: Array
    flat_observation: Array
    """The same memory as `observation`."""


def make_lookahead(game: Game, network: Network) -> Lookahead:
    count, observation = game.action_count, game.blank_observations(1)[0]
    return Lookahead(
        legal=np.zeros(count, np.bool_),
        worths=np.zeros(count),
        indices=np.zeros((count, network.indices.shape[1]), network.indices.dtype),
        afterstates=game.blank_states(count),
        observation=observation,
        flat_observation=observation.reshape(-1),
    )


def rate_moves(game: Game, state: State, network: Network, ahead: Lookahead) -> int:
    """Fill in `ahead`, and return the mover's best action."""
    legal, worths, afterstates = ahead.legal, ahead.worths, ahead.afterstates
    game.legal(state, legal)
    for action in range(game.action_count):
        if legal[action]:
            afterstates[action] = state
            after = afterstates[action]
            # Where an afterstate involves chance, it must not be the chance that is to come.
            after["rng"] = arena.derive_key(state["rng"], -1)
            game.afterstate(after, action)
            after["steps"] += 1
            if not has_ended(after):
                observe(game, after, ahead.observation, ahead.flat_observation)
                locate(network, ahead.flat_observation, int(after["player"]), ahead.indices[action])
                for view in range(ahead.indices.shape[1]):
                    arena.prefetch(network.weights, ahead.indices[action, view])
    # A loop of its own, so that each move's weights arrive while the next move is being made.
    best, best_worth = -1, -math.inf
    for action in range(game.action_count):
        if legal[action]:
            worths[action] = standing(afterstates[action])
            if not has_ended(afterstates[action]):
                worths[action] += network.gamma * value(network, ahead.indices[action])
            if best < 0 or side(state) * worths[action] > best_worth:
                best, best_worth = action, side(state) * worths[action]
    return best
