"""PUCT in many games at once: each simulation asks the network about one leaf of every tree.

Values in a tree are the first seat's, so turns need not alternate. Where a move involves chance,
its edge has a child for each outcome seen so far, and every visit draws the outcome afresh.
"""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game

Simulations = Annotated[int, Field(ge=1, le=1_000_000)]
Exploration = Annotated[float, Field(ge=0)]
Evaluate: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
"""From observations and seats, the logit of each action and the mover's value."""

NODE = np.dtype(
    [
        ("total", np.float64),
        ("outcome", np.int64),  # Tells apart the children of one edge.
        ("visits", np.int32),
        ("parent", np.int32),
        ("action", np.int32),
        ("next_sibling", np.int32),
    ]
)
EDGE = np.dtype(
    [("prior", np.float32), ("total", np.float32), ("visits", np.int32), ("first_child", np.int32)]
)
ROOT = NO_NODE = 0  # The root is nobody's child, so its index can end a list of children.
ILLEGAL = -1.0  # As a prior.
RULED_OUT = -1e9  # As a logit. Infinity times a target of zero would be NaN.
_FOREST_BYTES = 256 * 2**20


class Leaves(NamedTuple):
    """Where the latest simulation stopped in each tree."""

    nodes: Array
    seats: Array
    values: Array
    """The first seat's."""
    ended: Array
    """The value is the game's result, and the network is not asked."""
    observations: Array
    legal: Array


class SearchResult(NamedTuple):
    """What the search of each root found."""

    visits: Array
    """(games, actions)"""
    best: Array
    """The most visited action; of those that tie, the one of highest value."""
    values: Array
    """The mover's, by the best action."""


def most_trees(game: Game, simulations: int) -> int:
    """How many games can be searched at once."""
    state_bytes = 1000 if game.rules.record is None else game.blank_states(1)[0].nbytes
    node_bytes = state_bytes + NODE.itemsize + game.action_count * EDGE.itemsize
    if (count := _FOREST_BYTES // node_bytes // (simulations + 1)) == 0:
        raise arena.InputError(
            f"simulations={simulations}: a tree for {game.name} holds at most "
            f"{_FOREST_BYTES // node_bytes - 1:,}"
        )
    return count


class Search:
    def __init__(self, game: Game, simulations: int, exploration: float) -> None:
        self._game = game
        self._size = simulations + 1  # Simulation `n` may add node `n`; 0 evaluates the root.
        self._exploration = exploration
        self._states = game.blank_states(0)

    def run(
        self,
        roots: States,
        evaluate: Evaluate,
        noise: Callable[[Array], Array] | None = None,
        rows: Array | None = None,
    ) -> SearchResult:
        """From all the `roots`, or those in `rows`. `noise` changes their priors."""
        rows = np.arange(len(roots)) if rows is None else rows
        game, count = self._game, len(rows)
        if len(self._states) < count * self._size:
            self._states = game.blank_states(count * self._size)
        for tree, row in enumerate(rows.tolist()):
            self._states[tree * self._size + ROOT] = roots[row]
        nodes = np.zeros((count, self._size), NODE)
        edges = np.zeros((count, self._size, game.action_count), EDGE)
        leaves = Leaves(
            nodes=np.zeros(count, np.int64),
            seats=np.zeros(count, np.int64),
            values=np.zeros(count),
            ended=np.zeros(count, np.bool_),
            observations=game.blank_observations(count),
            legal=np.zeros((count, game.action_count), np.bool_),
        )
        exploration, priors = self._exploration, edges["prior"]
        for new in range(self._size):
            leaves.observations.fill(0)
            _descend(game, self._states, nodes, edges, leaves, new, exploration, game.chance)
            if len(asked := np.flatnonzero(~leaves.ended)):
                seats, legal = leaves.seats[asked], leaves.legal[asked]
                logits, values = evaluate(leaves.observations[asked], seats)
                chances = _softmax(np.where(legal, logits, RULED_OUT))
                chances = noise(chances) if noise and new == ROOT else chances
                priors[asked, leaves.nodes[asked]] = np.where(legal, chances, ILLEGAL)
                leaves.values[asked] = _side(seats) * values
            _back_up(nodes, edges, leaves.nodes, leaves.values)
        return _result(edges[:, ROOT], np.array([roots[row]["player"] for row in rows]))


def _result(edges: Array, seats: Array) -> SearchResult:
    visits = edges["visits"]
    means = _side(seats)[:, None] * edges["total"] / np.maximum(visits, 1)
    contenders = np.where(visits == visits.max(axis=1, keepdims=True), means, -np.inf)
    return SearchResult(visits, contenders.argmax(axis=1), contenders.max(axis=1))


def _side(seat: Any) -> Any:
    """Turns the first seat's value into this seat's, and back."""
    return 1 - 2 * seat


def _softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@blames_game
@arena.kernel
def _descend(
    game: Game,
    states: States,
    nodes: Array,
    edges: Array,
    leaves: Leaves,
    new: int,
    exploration: float,
    chance: bool,
) -> None:
    """Follow PUCT down each tree to a finished game, or to a position that becomes node `new`."""
    for tree in range(len(nodes)):
        first = tree * nodes.shape[1]  # Node `n` has the state `states[first + n]`.
        key, node = arena.derive_key(states[first + ROOT]["rng"], new), ROOT
        while nodes[tree, node]["visits"] and not states[first + node]["done"]:
            seat = int(states[first + node]["player"])
            action = _select(nodes, edges, tree, node, seat, exploration)
            edge = edges[tree, node, action]
            child = edge["first_child"]
            if chance or child == NO_NODE:
                states[first + new] = states[first + node]
                state = states[first + new]
                state["rng"] = arena.derive_key(key, node)
                game.step(state, action)
                state["rng"] = 0  # Or no two outcomes would ever be equal.
                outcome = game.position_key(state) if chance else 0
                while child != NO_NODE and nodes[tree, child]["outcome"] != outcome:
                    child = nodes[tree, child]["next_sibling"]
                if child == NO_NODE:
                    child, added = new, nodes[tree, new]
                    added["outcome"], added["parent"], added["action"] = outcome, node, action
                    added["next_sibling"], edge["first_child"] = edge["first_child"], new
            node = child

        leaf = states[first + node]
        leaves.nodes[tree], leaves.seats[tree] = node, leaf["player"]
        # A game that was only cut short still has a future for the network to estimate.
        leaves.ended[tree] = leaf["done"] and not leaf["truncated"]
        if leaves.ended[tree]:
            leaves.values[tree] = np.sign(leaf["score"][0] - leaf["score"][1])
        else:
            game.observe(leaf, leaves.observations[tree])
            game.legal(leaf, leaves.legal[tree])


@arena.kernel
def _select(nodes: Array, edges: Array, tree: int, node: int, seat: int, exploration: float) -> int:
    """An action not yet tried is taken to be worth as much as its position."""
    visits = nodes[tree, node]["visits"]
    untried, curiosity = nodes[tree, node]["total"] / visits, exploration * math.sqrt(visits)
    best, best_bound = -1, -math.inf
    for action in range(edges.shape[2]):
        edge = edges[tree, node, action]
        mean = edge["total"] / edge["visits"] if edge["visits"] else untried
        bound = _side(seat) * mean + curiosity * edge["prior"] / (1 + edge["visits"])
        if edge["prior"] != ILLEGAL and (best < 0 or bound > best_bound):
            best, best_bound = action, bound
    return best


@arena.kernel
def _back_up(nodes: Array, edges: Array, leaves: Array, values: Array) -> None:
    for tree in range(len(leaves)):
        node = leaves[tree]
        while True:
            passed = nodes[tree, node]
            passed["visits"] += 1
            passed["total"] += values[tree]
            if node == ROOT:
                break
            node = passed["parent"]
            edges[tree, node, passed["action"]]["visits"] += 1
            edges[tree, node, passed["action"]]["total"] += values[tree]
