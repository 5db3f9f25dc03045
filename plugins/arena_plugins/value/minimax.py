"""Best-first minimax, which keeps extending the most promising line. For games without chance.

Values are always the first seat's, which the second seat minimises, so none ever changes sign.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from arena import Array, Game, State, States

ROOT = _NO_NODE = 0  # The root is nobody's child.
_EDGE = np.dtype(
    [
        ("worth", np.float64),  # By minimax over all that lies below.
        ("action", np.int32),
        ("visits", np.int32),
        ("child", np.uint32),
        ("settled", np.bool_),  # Its worth rests on no estimate.
    ],
    align=True,
)


class Tree(NamedTuple):
    states: States
    """(nodes,)"""
    edges: Array
    """One for each legal move of each node."""
    firsts: Array
    """(nodes + 1,): node `n` has the edges from `firsts[n]` up to `firsts[n + 1]`."""
    path: Array
    """(nodes,): the edge taken at each depth."""


class Limits(NamedTuple):
    budget: int
    """The most positions to evaluate, though all of the root's moves are always evaluated."""
    reserve: int
    """The search ends once less of the budget than this is left."""
    exploration: float
    gamma: float


def make_tree(game: Game, nodes: int, edges: int) -> Tree:
    firsts, path = np.zeros(nodes + 1, np.uint32), np.zeros(nodes, np.uint32)
    return Tree(game.blank_states(nodes), np.zeros(edges, _EDGE), firsts, path)


def best_first_with(
    rate_moves: Callable[[Game, State, Any, Any], object],
) -> Callable[[Game, Tree, Any, Any, Limits], tuple[int, float]]:
    """The search over one kind of network, to be called from a kernel.

    `rate_moves(game, state, network, ahead)` fills `ahead.worths` and `ahead.afterstates` for each
    legal action. It is closed over, since a kernel that takes a function cannot be cached.
    """

    def best_first(
        game: Game, tree: Tree, network: Any, ahead: Any, limits: Limits
    ) -> tuple[int, float]:
        """The best action from `tree.states[ROOT]`, and its worth."""
        states, edges, firsts, path = tree
        legal, worths, afterstates = ahead.legal, ahead.worths, ahead.afterstates
        for new in range(len(states)):
            depth, left = 0, limits.budget - int(firsts[new])
            if new != ROOT:
                if left < limits.reserve or _best_edge(states[ROOT], edges, 0, firsts[1])[1]:
                    break
                node = parent = ROOT
                while depth == 0 or node != _NO_NODE:
                    first, end = firsts[node], firsts[node + 1]
                    taken = _most_promising(states[node], edges, first, end, limits.exploration)
                    edges[taken]["visits"] += 1
                    path[depth] = taken
                    parent, node, depth = node, edges[taken]["child"], depth + 1
                states[new] = states[parent]
                game.step(states[new], int(edges[taken]["action"]))
                game.legal(states[new], legal)
                if legal.sum() > left:
                    break
                edges[taken]["child"] = new
            rate_moves(game, states[new], network, ahead)
            end = firsts[new]
            for action in range(game.action_count):
                if legal[action]:
                    edge = edges[end]
                    edge["worth"], edge["settled"] = worths[action], afterstates[action]["done"]
                    edge["action"], edge["visits"], edge["child"] = action, 0, _NO_NODE
                    end += 1
            firsts[new + 1] = end
            for level in range(depth - 1, -1, -1):
                edge = edges[path[level]]
                node = edge["child"]
                best, settled = _best_edge(states[node], edges, firsts[node], firsts[node + 1])
                worth = discounted(limits.gamma, states[node], edges[best]["worth"])
                if level < depth - 1 and worth == edge["worth"] and settled == edge["settled"]:
                    break  # Nothing above can change either.
                edge["worth"], edge["settled"] = worth, settled
        edge = edges[_best_edge(states[ROOT], edges, 0, firsts[1])[0]]
        return int(edge["action"]), float(edge["worth"])

    return best_first


def _best_edge(state: State, edges: Array, first: int, end: int) -> tuple[int, bool]:
    """The best edge; and whether one is sure to beat an opponent, or none is left in doubt."""
    best, best_worth, doubtful, wins = first, -math.inf, False, False
    for index in range(first, end):
        worth, settled = side(state) * edges[index]["worth"], edges[index]["settled"]
        if worth > best_worth:
            best, best_worth = index, worth
        doubtful |= not settled
        wins |= settled & (worth > 0)
    return best, not doubtful or (wins and len(state["score"]) == 2)


def _most_promising(state: State, edges: Array, first: int, end: int, exploration: float) -> int:
    """The unsettled edge that is best, with a bonus for those seldom tried."""
    visits = 1
    for index in range(first, end):
        visits += edges[index]["visits"]
    best, best_bound, doubt = first, -math.inf, exploration * math.sqrt(visits)
    for index in range(first, end):
        edge = edges[index]
        bound = side(state) * edge["worth"] + doubt / (1 + edge["visits"])
        if not edge["settled"] and bound > best_bound:
            best, best_bound = index, bound
    return best


def observe(game: Game, state: State, observation: Array, flat: Array) -> None:
    """`flat` is the same memory as `observation`."""
    for element in range(len(flat)):
        flat[element] = 0
    game.observe(state, observation)


def discounted(gamma: float, state: State, worth: float) -> float:
    """The worth of a move from `state`, as seen from one step earlier."""
    return standing(state) + gamma * (worth - standing(state))


def standing(state: State) -> float:
    """What the first seat has won: its score, or with two players the result once there is one."""
    score = state["score"]
    if len(score) == 1:
        return float(score[0])
    return float(np.sign(score[0] - score[-1])) if has_ended(state) else 0.0


def has_ended(state: State) -> bool:
    """A game that was only cut short still has a future to estimate."""
    return bool(state["done"]) and not state["truncated"]


def side(state: State) -> float:
    """Turns the first seat's value into the mover's, and back."""
    return 1.0 - 2.0 * state["player"]
