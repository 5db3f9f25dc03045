"""Plays the move with the best afterstate, or searches on from there within a budget."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.common.training import unrecorded_at
from arena_plugins.value.board import Board
from arena_plugins.value.minimax import ROOT, Limits, Tree, best_first_with, make_tree
from arena_plugins.value.td.expectimax import MOST_DEPTH, Expectimax
from arena_plugins.value.td.lookahead import Lookahead, make_lookahead, rate_moves
from arena_plugins.value.td.network import Network, make_network
from arena_plugins.value.td.options import TdOptions


class TdAgent(arena.Agent):
    def __init__(
        self,
        game: Game,
        model: arena.Model,
        nodes: Annotated[int, Field(ge=0, le=1_000_000)] = 0,
        exploration: Annotated[float, Field(ge=0)] = 0.2,
        depth: Annotated[int, Field(ge=2, le=MOST_DEPTH), unrecorded_at(2)] = 2,
    ) -> None:
        self.game = game
        options = TdOptions(**model.options)
        tuples, weights = model.weights["tuples"], model.weights["weights"]
        board = Board(game, options, "td-agent")
        self._network = make_network(game, board, tuples, options.gamma, weights)
        self._ahead = make_lookahead(game, self._network)
        self._nodes, self._exploration = nodes, exploration
        self._search: Callable[[State], int] | None = None
        # With an `afterstate`, a step goes on beyond the position that was evaluated.
        if game.chance or game.rules.afterstate is not None:
            least = game.action_count**depth
            if depth > 2 and nodes < least:
                raise arena.InputError(f"td-agent needs nodes={least} or more for depth={depth}")
            if nodes >= least:
                self._search = Expectimax(game, self._network, self._ahead, nodes, depth).best
        elif nodes >= 2 * game.action_count:
            # Positions have fewer moves as a board fills, so the budget may stretch over more.
            expansions = 1 + 3 * nodes // game.action_count
            self._tree = make_tree(game, expansions, expansions * game.action_count)
            self._search = self._best_first

    def act(self, batch: arena.Batch) -> Array:
        actions = np.empty(len(batch), np.int64)
        if self._search is None:
            _greedy(self.game, batch.states, self._network, self._ahead, actions)
            return actions
        for index in range(len(batch)):  # One call a game keeps Ctrl-C responsive.
            actions[index] = self._search(batch.states[index])
        return actions

    def _best_first(self, state: State) -> int:
        tree = self._tree
        tree.states[ROOT] = state
        return _minimax(self.game, tree, self._network, self._ahead, self._nodes, self._exploration)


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
