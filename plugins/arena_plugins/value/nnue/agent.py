"""Plays by best-first minimax over the network's values."""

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
    has_ended,
    make_tree,
    observe,
    standing,
)
from arena_plugins.value.nnue.network import (
    Record,
    load,
    make_accumulator,
    make_network,
    refresh,
    set_base,
    value,
)
from arena_plugins.value.nnue.options import NnueOptions, Nodes
from arena_plugins.value.nnue.patterns import Patterns, make_patterns

_EXPLORATION = 0.1


class Lookahead(NamedTuple):
    """Room to work in, with one entry for each action of the position last rated."""

    legal: Array
    worths: Array
    afterstates: States
    observation: Array
    accumulator: Record


class Searcher(NamedTuple):
    """All that one thread needs in order to search."""

    network: Record
    tree: Tree
    ahead: Lookahead
    limits: Limits


def make_searcher(
    game: Game, patterns: Patterns, network: Record, nodes: int, exploration: float = _EXPLORATION
) -> Searcher:
    count = game.action_count
    ahead = Lookahead(
        legal=np.zeros(count, np.bool_),
        worths=np.zeros(count),
        afterstates=game.blank_states(count),
        observation=game.blank_observations(1)[0],
        accumulator=make_accumulator(patterns, network["output"].shape[1]),
    )
    refresh(network, ahead.accumulator)
    tree = make_tree(game, 1 + nodes // 2, max(nodes, count))
    return Searcher(network, tree, ahead, Limits(nodes, 1, float(exploration), 1.0))


def _rate_moves(game: Game, state: State, network: Record, ahead: Lookahead) -> None:
    legal, worths, afterstates, observation, accumulator = ahead
    flat = observation.reshape(-1)
    observe(game, state, observation, flat)
    set_base(network, accumulator, flat, int(state["player"]))
    game.legal(state, legal)
    for action in range(game.action_count):
        if legal[action]:
            afterstates[action] = state
            after = afterstates[action]
            game.step(after, action)
            if has_ended(after):
                worths[action] = standing(after)
            else:
                observe(game, after, observation, flat)
                worths[action] = value(network, accumulator, flat, int(after["player"]))


_best_first = best_first_with(_rate_moves)


def search(game: Game, states: States, index: int, searcher: Searcher) -> tuple[int, float]:
    """The best action in `states[index]`, and what the first seat can then expect."""
    searcher.tree.states[ROOT] = states[index]
    return _best_first(game, searcher.tree, searcher.network, searcher.ahead, searcher.limits)


_search = blames_game(arena.kernel(search))


class NnueAgent(arena.Agent):
    def __init__(
        self,
        game: Game,
        model: arena.Model,
        nodes: Nodes = 1000,
        exploration: Annotated[float, Field(ge=0)] = _EXPLORATION,
    ) -> None:
        self.game = game
        options = NnueOptions(**model.options)
        patterns = make_patterns(Board(game, options, "nnue"), model.weights["tuples"])
        network = make_network(patterns, options.width)
        load(network, model.weights)
        self._searcher = make_searcher(game, patterns, network, nodes, exploration)

    def act(self, batch: arena.Batch) -> Array:
        states = batch.states  # One call a game keeps Ctrl-C responsive.
        found = (_search(self.game, states, index, self._searcher) for index in range(len(batch)))
        return np.array([action for action, _ in found], np.int64)
