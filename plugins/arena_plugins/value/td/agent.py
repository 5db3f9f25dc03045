"""Plays the move with the best afterstate, or searches on from there within a budget."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.td.network import Board, Network, locate, make_network, value
from arena_plugins.value.td.options import TdOptions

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
