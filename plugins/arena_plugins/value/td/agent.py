"""Plays the move with the best afterstate, or searches on from there within a budget."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.board import Board
from arena_plugins.value.minimax import (
    ROOT,
    Limits,
    Tree,
    best_first_with,
    discounted,
    has_ended,
    make_tree,
    side,
    standing,
)
from arena_plugins.value.td.network import Network, locate, make_network, value
from arena_plugins.value.td.options import TdOptions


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
            for element in range(len(ahead.flat_observation)):
                ahead.flat_observation[element] = 0
            if not has_ended(after):
                game.observe(after, ahead.observation)
                locate(network, ahead.flat_observation, int(after["player"]), ahead.indices[action])
    # A loop of its own, so that the processor can wait for several moves' weights at once.
    best, best_worth = -1, -math.inf
    for action in range(game.action_count):
        if legal[action]:
            worths[action] = standing(afterstates[action])
            if not has_ended(afterstates[action]):
                worths[action] += network.gamma * value(network, ahead.indices[action])
            if best < 0 or side(state) * worths[action] > best_worth:
                best, best_worth = action, side(state) * worths[action]
    return best


class TdAgent(arena.Agent):
    def __init__(
        self,
        game: Game,
        model: arena.Model,
        nodes: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
        exploration: Annotated[float, Field(ge=0)] = 0.2,
    ) -> None:
        self.game = game
        options = TdOptions(**model.options)
        tuples, weights = model.weights["tuples"], model.weights["weights"]
        board = Board(game, options, "td-agent")
        self._network = make_network(game, board, tuples, options.gamma, weights)
        self._ahead = make_lookahead(game, self._network)
        self._nodes, self._exploration = nodes, exploration
        # With an `afterstate`, a step goes on beyond the position that was evaluated.
        self._samples = game.chance or game.rules.afterstate is not None
        self._searches = nodes >= game.action_count * (game.action_count if self._samples else 2)
        # Positions have fewer moves as a board fills, so the budget may stretch over more of them.
        expansions = 2 if self._samples else 1 + 3 * nodes // game.action_count
        self._tree = make_tree(game, expansions, expansions * game.action_count)

    def act(self, batch: arena.Batch) -> Array:
        actions = np.empty(len(batch), np.int64)
        if not self._searches:
            _greedy(self.game, batch.states, self._network, self._ahead, actions)
            return actions
        for index in range(len(batch)):  # One call a game keeps Ctrl-C responsive.
            self._tree.states[ROOT] = batch.states[index]
            actions[index] = self._search()
        return actions

    def _search(self) -> int:
        game, network, ahead, nodes = self.game, self._network, self._ahead, self._nodes
        if self._samples:
            return expectimax(game, self._tree.states, network, ahead, nodes)
        return _minimax(game, self._tree, network, ahead, nodes, self._exploration)


@blames_game
@arena.kernel
def _greedy(game: Game, states: States, network: Network, ahead: Lookahead, actions: Array) -> None:
    for index in range(len(states)):
        actions[index] = rate_moves(game, states[index], network, ahead)


_best_first = best_first_with(rate_moves)


@blames_game
@arena.kernel
def _minimax(
    game: Game, tree: Tree, network: Network, ahead: Lookahead, budget: int, exploration: float
) -> int:
    # It stops once an expansion with every action legal would pass the budget.
    limits = Limits(budget, game.action_count, exploration, network.gamma)
    return _best_first(game, tree, network, ahead, limits)[0]


@blames_game
@arena.kernel
def expectimax(game: Game, states: States, network: Network, ahead: Lookahead, budget: int) -> int:
    """Two moves deep from `states[ROOT]`, over as many draws of chance as the budget allows."""
    root, legal = states[ROOT], np.zeros(game.action_count, np.bool_)
    game.legal(root, legal)
    totals = np.zeros(game.action_count)
    for draw in range(budget // (game.action_count * legal.sum())):
        for action in range(game.action_count):
            if legal[action]:
                states[1] = root
                state = states[1]
                state["rng"] = arena.derive_key(root["rng"], draw)  # The same luck for each move.
                game.step(state, action)
                if has_ended(state):
                    totals[action] += standing(state)
                else:
                    reply = rate_moves(game, state, network, ahead)
                    totals[action] += discounted(network.gamma, state, ahead.worths[reply])
    return int(np.where(legal, side(root) * totals, -np.inf).argmax())
