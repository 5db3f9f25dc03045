"""Monte Carlo tree search with UCT and random rollouts.

A node stands for a sequence of actions, not a state: every simulation replays its path from a
freshly reseeded root. So one search serves games with chance and games without.
"""

import math
from typing import Annotated

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game

NODE = np.dtype(
    [
        ("total", np.float64),  # Sum of returns, for the player who chose `move`.
        ("mean", np.float64),
        ("doubt", np.float64),  # 1 / sqrt(visits). Kept, as it is read more often than it changes.
        ("visits", np.int32),
        ("move", np.int32),
        ("player", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
    ]
)
ROOT = NO_NODE = 0  # The root is nobody's child, so its index can end a list of children.
CONTINUOUS_MOVES = 16


class Mcts(arena.Agent):
    """One-player episodes are long, so their defaults for `simulations` and `horizon` are lower."""

    def __init__(
        self,
        game: Game,
        simulations: Annotated[int, Field(ge=1, le=5_000_000)] | None = None,
        exploration: Annotated[float, Field(ge=0)] = 0.7,
        horizon: Annotated[int, Field(ge=0, le=1_000_000)] | None = None,
    ) -> None:
        self.game = game
        self.exploration = exploration
        alone = game.players == 1
        simulations = simulations or (100 if alone else 1000)
        default_horizon = 50 if alone else game.rules.max_steps
        self.horizon = default_horizon if horizon is None else horizon
        self.moves = _candidate_moves(game)
        self.tree = np.zeros(simulations + 1, NODE)
        self.sqrt_logs = np.sqrt(np.log(np.arange(simulations + 1).clip(1)))  # By visits.
        self.scratch = game.blank_states(1)

    def act(self, batch: arena.Batch) -> Array:
        # One call a game keeps Ctrl-C responsive.
        chosen = [
            _search(
                self.game,
                batch.states,
                index,
                self.scratch,
                self.tree,
                self.sqrt_logs,
                self.moves,
                self.exploration,
                self.horizon,
            )
            for index in range(len(batch))
        ]
        return self.moves[chosen]


def _candidate_moves(game: Game) -> Array:
    """Every discrete action, or a fixed sample of a continuous box."""
    space = game.rules.actions
    if not isinstance(space, Box):
        return np.arange(game.action_count)
    spread = np.linspace(*arena.finite_bounds(space), CONTINUOUS_MOVES)
    return np.random.default_rng(0).permuted(spread, axis=0)


@blames_game
@arena.kernel
def _search(
    game: Game,
    roots: States,
    index: int,
    scratch: States,
    tree: Array,
    sqrt_logs: Array,
    moves: Array,
    exploration: float,
    horizon: int,
) -> int:
    """The most visited move from `roots[index]`, after one simulation per spare node."""
    # A length that the compiler knows lets it unroll every loop over the mask.
    mask = np.ones(game.action_count or CONTINUOUS_MOVES, np.bool_)
    returns = np.zeros(game.players)
    key = int(roots[index]["rng"])
    lowest, highest = math.inf, -math.inf
    _clear(tree, ROOT, 0, 0, ROOT)
    for simulation in range(1, len(tree)):
        scratch[0] = roots[index]
        state = scratch[0]
        state["rng"] = arena.derive_key(key, simulation)
        # Scaling by the range of returns lets one `exploration` suit any game's scores.
        spread = 2.0 if game.players == 2 else max(highest - lowest, 1e-9)
        leaf = _descend(game, state, tree, sqrt_logs, simulation, moves, mask, exploration * spread)
        _roll_out(game, state, moves, mask, horizon)
        _value(game, state, returns)
        lowest, highest = min(lowest, returns[0]), max(highest, returns[0])
        _back_up(tree, leaf, returns)
    return _most_visited(tree)


def _descend(
    game: Game,
    state: State,
    tree: Array,
    sqrt_logs: Array,
    spare: int,
    moves: Array,
    mask: Array,
    exploration: float,
) -> int:
    """Follow the best children until a move is untried, and add it as node `spare`."""
    node = ROOT
    while not state["done"]:
        untried = _legal_moves(game, state, mask)
        bonus = exploration * sqrt_logs[tree[node]["visits"]]
        best, best_bound = NO_NODE, -math.inf
        child = tree[node]["first_child"]
        while child != NO_NODE:
            if mask[tree[child]["move"]]:
                mask[tree[child]["move"]] = False
                untried -= 1
                bound = tree[child]["mean"] + bonus * tree[child]["doubt"]
                if bound > best_bound:
                    best, best_bound = child, bound
            child = tree[child]["next_sibling"]
        if untried:
            move = arena.random_action(mask, arena.random_key(state))
            _clear(tree, spare, move, state["player"], node)
            tree[spare]["next_sibling"] = tree[node]["first_child"]
            tree[node]["first_child"] = spare
            game.step(state, moves[move])
            return spare
        node = best
        game.step(state, moves[tree[node]["move"]])
    return node


def _legal_moves(game: Game, state: State, mask: Array) -> int:
    if game.action_count:
        game.legal(state, mask)
    else:
        mask[:] = True
    count = 0
    for move in range(len(mask)):
        count += 1 if mask[move] else 0
    return count


def _roll_out(game: Game, state: State, moves: Array, mask: Array, horizon: int) -> None:
    for _ in range(horizon):
        if state["done"]:
            break
        _legal_moves(game, state, mask)
        game.step(state, moves[arena.random_action(mask, arena.random_key(state))])


def _value(game: Game, state: State, returns: Array) -> None:
    """Each player's score; with two players, their win or loss, since the margin wins nothing."""
    for player in range(game.players):
        returns[player] = state["score"][player]
    if not state["done"]:
        returns[state["player"]] += game.evaluate(state)
    if game.players == 2:
        lead = returns[0] - returns[1]
        returns[0] = np.sign(lead) if state["done"] else math.tanh(lead)
        returns[1] = -returns[0]


def _back_up(tree: Array, node: int, returns: Array) -> None:
    while node != ROOT:
        tree[node]["visits"] += 1
        tree[node]["total"] += returns[tree[node]["player"]]
        share = 1.0 / tree[node]["visits"]
        tree[node]["mean"], tree[node]["doubt"] = tree[node]["total"] * share, math.sqrt(share)
        node = tree[node]["parent"]
    tree[ROOT]["visits"] += 1


def _clear(tree: Array, node: int, move: int, player: int, parent: int) -> None:
    tree[node]["total"] = 0.0
    tree[node]["visits"] = 0
    tree[node]["move"] = move
    tree[node]["player"] = player
    tree[node]["parent"] = parent
    tree[node]["first_child"] = NO_NODE


def _most_visited(tree: Array) -> int:
    best = child = tree[ROOT]["first_child"]
    while child != NO_NODE:
        if (tree[child]["visits"], tree[child]["total"]) > (
            tree[best]["visits"],
            tree[best]["total"],
        ):
            best = child
        child = tree[child]["next_sibling"]
    return int(tree[best]["move"])
