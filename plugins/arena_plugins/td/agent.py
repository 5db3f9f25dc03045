"""Plays the move with the best afterstate, or searches on from there."""

from typing import Annotated

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game
from arena_plugins.td.layout import Board
from arena_plugins.td.lookahead import Lookahead, make_lookahead, rate_moves
from arena_plugins.td.network import Network, make_network
from arena_plugins.td.options import TdOptions
from arena_plugins.td.search import EDGE, ROOT, best_first, expectimax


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
        self._network = make_network(game, Board(game, options), tuples, options.gamma, weights)
        self._ahead = make_lookahead(game, self._network)
        self._nodes, self._exploration = nodes, exploration
        # With an `afterstate`, a step goes on beyond the position that was evaluated.
        self._samples = game.chance or game.rules.afterstate is not None
        self._searches = nodes >= game.action_count * (game.action_count if self._samples else 2)
        # Positions have fewer moves as a board fills, so the budget may stretch over more of them.
        expansions = 2 if self._samples else 1 + 3 * nodes // game.action_count
        self._states = game.blank_states(expansions)
        self._edges = np.zeros((expansions, game.action_count), EDGE)

    def act(self, batch: arena.Batch) -> Array:
        actions = np.empty(len(batch), np.int64)
        if not self._searches:
            _greedy(self.game, batch.states, self._network, self._ahead, actions)
            return actions
        for index in range(len(batch)):  # One call a game keeps Ctrl-C responsive.
            self._states[ROOT] = batch.states[index]
            actions[index] = self._search()
        return actions

    def _search(self) -> int:
        game, network, ahead, nodes = self.game, self._network, self._ahead, self._nodes
        if self._samples:
            return expectimax(game, self._states, network, ahead, nodes)
        return best_first(game, self._states, self._edges, network, ahead, nodes, self._exploration)


@blames_game
@arena.kernel
def _greedy(game: Game, states: States, network: Network, ahead: Lookahead, actions: Array) -> None:
    for index in range(len(states)):
        actions[index] = rate_moves(game, states[index], network, ahead)
