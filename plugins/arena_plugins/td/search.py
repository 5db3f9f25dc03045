"""Two ways to look further ahead than one move, each within a budget of positions evaluated."""

import math

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.td.lookahead import Lookahead, has_ended, rate_moves, side, standing
from arena_plugins.td.network import Network

EDGE = np.dtype(
    [
        ("worth", np.float64),  # By minimax over all that lies below.
        ("visits", np.int32),
        ("child", np.int32),
        ("legal", np.bool_),
        ("settled", np.bool_),  # Its worth rests on no estimate.
    ],
    align=True,
)
ROOT = NO_NODE = 0  # The root is nobody's child.


@blames_game
@arena.kernel
def best_first(
    game: Game,
    states: States,
    edges: Array,
    network: Network,
    ahead: Lookahead,
    budget: int,
    exploration: float,
) -> int:
    """Minimax from `states[ROOT]` that keeps extending the most promising line.

    Node `n` is `states[n]` with `edges[n]`, one for each action. For games without chance.
    """
    path = np.zeros((len(edges), 2), np.int64)  # The node and the action at each depth.
    budget -= _expand(game, states[ROOT], edges[ROOT], network, ahead)
    for new in range(1, len(edges)):
        if budget < game.action_count or _is_settled(states[ROOT], edges[ROOT]):
            break
        node = depth = 0
        while depth == 0 or node != NO_NODE:
            action = _most_promising(states[node], edges[node], exploration)
            path[depth, 0], path[depth, 1] = node, action
            edges[node, action]["visits"] += 1
            node, depth = edges[node, action]["child"], depth + 1
        parent, action = path[depth - 1, 0], path[depth - 1, 1]
        edges[parent, action]["child"] = new
        states[new] = states[parent]
        game.step(states[new], action)
        budget -= _expand(game, states[new], edges[new], network, ahead)
        for level in range(depth - 1, -1, -1):
            edge = edges[path[level, 0], path[level, 1]]
            below, replies = states[edge["child"]], edges[edge["child"]]
            edge["worth"] = _discounted(network, below, replies[_best(below, replies)]["worth"])
            edge["settled"] = _is_settled(below, replies)
    return _best(states[ROOT], edges[ROOT])


def _expand(game: Game, state: State, edges: Array, network: Network, ahead: Lookahead) -> int:
    """Returns the number of positions evaluated."""
    rate_moves(game, state, network, ahead)
    count = 0
    for action in range(len(edges)):
        edge = edges[action]
        edge["worth"], edge["visits"], edge["child"] = ahead.worths[action], 0, NO_NODE
        edge["legal"], edge["settled"] = ahead.legal[action], ahead.afterstates[action]["done"]
        count += 1 if edge["legal"] else 0
    return count


def _best(state: State, edges: Array) -> int:
    best, best_worth = -1, -math.inf
    for action in range(len(edges)):
        if edges[action]["legal"] and side(state) * edges[action]["worth"] > best_worth:
            best, best_worth = action, side(state) * edges[action]["worth"]
    return best


def _is_settled(state: State, edges: Array) -> bool:
    """Whether one move is sure to beat an opponent, or none is left in doubt."""
    doubtful = False
    for action in range(len(edges)):
        edge = edges[action]
        if edge["legal"] and not edge["settled"]:
            doubtful = True
        elif edge["legal"] and len(state["score"]) == 2 and side(state) * edge["worth"] > 0:
            return True
    return not doubtful


def _most_promising(state: State, edges: Array, exploration: float) -> int:
    """The unsettled move that is best once those seldom tried get the benefit of the doubt."""
    visits = 1
    for action in range(len(edges)):
        visits += edges[action]["visits"]
    best, best_bound = -1, -math.inf
    for action in range(len(edges)):
        edge = edges[action]
        doubt = exploration * math.sqrt(visits) / (1 + edge["visits"])
        bound = side(state) * edge["worth"] + doubt
        if edge["legal"] and not edge["settled"] and bound > best_bound:
            best, best_bound = action, bound
    return best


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
                    totals[action] += _discounted(network, state, ahead.worths[reply])
    return int(np.where(legal, side(root) * totals, -np.inf).argmax())


def _discounted(network: Network, state: State, worth: float) -> float:
    """The worth of a move from `state`, as seen from one step earlier."""
    return standing(state) + network.gamma * (worth - standing(state))
