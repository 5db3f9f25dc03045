"""Monte Carlo tree search with UCT and random rollouts.

A node stands for a sequence of actions, not a state: every simulation replays its path from a
freshly reseeded root. So one search serves games with chance and games without.

With secrets, each simulation also resamples the root, and each seat has a tree of its own, which
branches only on what that seat does and observes. So no seat acts on a card or a choice that it
could not see.
"""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box
from pydantic import Field

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.search.uct import (
    CONTINUOUS_MOVES,
    NODE,
    OWN_SCORE,
    ROOT,
    TEAM_SCORE,
    WINS,
    back_up,
    clear,
    most_visited,
    new_mask,
    new_seats,
    roll_out,
    select,
    value,
)

_FIRST_CHOICE = 1  # With secrets, the node at which the mover makes the real move.


class Mcts(arena.Agent):
    """Defaults are lower where simulations are slow: alone, and with secrets in plain Python."""

    def __init__(
        self,
        game: Game,
        simulations: Annotated[int, Field(ge=1, le=5_000_000)] | None = None,
        exploration: Annotated[float, Field(ge=0)] = 0.7,
        horizon: Annotated[int, Field(ge=0, le=1_000_000)] | None = None,
    ) -> None:
        self.game = game
        self.exploration = exploration
        alone, secrets = game.players == 1, not game.perfect_information
        slow = alone or (secrets and game.rules.record is None)
        simulations = simulations or (100 if slow else 1000)
        default_horizon = 50 if alone else game.rules.max_steps
        self.horizon = default_horizon if horizon is None else horizon
        self.aim = _aim(game)
        self.moves = _candidate_moves(game)
        # With secrets, a simulation may add an information set and a move for each seat.
        self.tree = np.zeros(simulations * (2 * game.players if secrets else 1) + 1, NODE)
        self.sqrt_logs = np.sqrt(np.log(np.arange(simulations + 1).clip(1)))  # By visits.
        self.scratch = game.blank_states(1)
        self.buffers = _hash_buffers(game) if secrets else None

    def act(self, batch: arena.Batch) -> Array:
        # One call a game keeps Ctrl-C responsive.
        return self.moves[[self._choose(batch.states, index) for index in range(len(batch))]]

    def _choose(self, roots: States, index: int) -> int:
        arrays = self.scratch, self.tree, self.sqrt_logs, self.moves
        settings = self.exploration, self.horizon, self.aim
        if self.buffers is None:
            return _search(self.game, roots, index, *arrays, *settings)
        return _search_information_sets(self.game, roots, index, *arrays, *settings, self.buffers)


def _aim(game: Game) -> int:
    if game.rules.team:
        return TEAM_SCORE
    # Two seats with no secrets always play to win, so that stored runs of such games repeat.
    duel = game.players == 2 and game.perfect_information
    return OWN_SCORE if game.players == 1 or (game.rules.rank == "score" and not duel) else WINS


def _candidate_moves(game: Game) -> Array:
    """Every discrete action, or a fixed sample of a continuous box."""
    space = game.rules.actions
    if not isinstance(space, Box):
        return np.arange(game.action_count)
    spread = np.linspace(*arena.finite_bounds(space), CONTINUOUS_MOVES)
    return np.random.default_rng(0).permuted(spread, axis=0)


def _hash_buffers(game: Game) -> tuple[Array, Array, Array]:
    """A buffer for an observation, the same memory as words, and a weight to hash each word by."""
    (blank,) = game.blank_observations(1)
    words = np.zeros(-(-blank.nbytes // 4), np.uint32)
    observation = np.ndarray(blank.shape, blank.dtype, buffer=words)
    return observation, words, np.random.default_rng(0).integers(2**62, size=len(words))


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
    aim: int,
) -> int:
    """The most visited move from `roots[index]`. Each simulation may add one `new` node."""
    mask, seats = new_mask(game), new_seats(game, aim)
    clear(tree, ROOT, 0, 0, ROOT)
    for new in range(1, len(sqrt_logs)):
        state = _reseeded(roots, index, scratch, new)
        node = ROOT
        while node != new and not state["done"]:
            node = select(game, state, tree, node, new, sqrt_logs, seats, mask, exploration, False)
            game.step(state, moves[tree[node]["move"]])
        roll_out(game, state, moves, mask, horizon)
        value(game, state, seats, aim)
        back_up(tree, node, seats)
    return most_visited(tree, ROOT)


@blames_game
@arena.kernel
def _search_information_sets(
    game: Game,
    roots: States,
    index: int,
    scratch: States,
    tree: Array,
    sqrt_logs: Array,
    moves: Array,
    exploration: float,
    horizon: int,
    aim: int,
    buffers: tuple[Array, Array, Array],
) -> int:
    """The same with secrets. Down a seat's tree, information sets and its moves alternate."""
    mask, seats = new_mask(game), new_seats(game, aim)
    last_moves = np.zeros(game.players, np.int64)  # A node for each seat.
    in_tree = np.ones(game.players, np.bool_)
    information_sets = {-1: _FIRST_CHOICE}  # By a hash of the seat, its last move and its view.
    clear(tree, _FIRST_CHOICE, 0, roots[index]["player"], ROOT)
    spare = _FIRST_CHOICE + 1
    for simulation in range(1, len(sqrt_logs)):
        state = _reseeded(roots, index, scratch, simulation)
        game.resample(state)
        last_moves[:], in_tree[:] = ROOT, True
        key, moves_left = -1, horizon
        while not state["done"]:
            seat = int(state["player"])
            if not in_tree[seat]:
                if moves_left == 0:
                    break
                roll_out(game, state, moves, mask, 1)
                moves_left -= 1
                continue
            if last_moves[roots[index]["player"]] != ROOT:
                key = _observed(game, state, buffers, last_moves[seat] * game.players + seat)
            if key not in information_sets:
                information_sets[key] = spare
                clear(tree, spare, 0, seat, last_moves[seat])
                spare += 1
            node = information_sets[key]
            node = select(game, state, tree, node, spare, sqrt_logs, seats, mask, exploration, True)
            last_moves[seat] = node
            if node == spare:
                in_tree[seat] = False
                spare += 1
            game.step(state, moves[tree[node]["move"]])
        value(game, state, seats, aim)
        for seat in range(game.players):
            back_up(tree, last_moves[seat], seats)
    return most_visited(tree, _FIRST_CHOICE)


def _reseeded(roots: States, index: int, scratch: States, simulation: int) -> State:
    scratch[0] = roots[index]
    scratch[0]["rng"] = arena.derive_key(roots[index]["rng"], simulation)
    return scratch[0]


def _observed(game: Game, state: State, buffers: tuple[Array, Array, Array], place: int) -> int:
    """A hash of what the mover sees, which differs for each `place` in the trees."""
    observation, words, weights = buffers
    words[:] = 0
    game.observe(state, observation)
    return arena.derive_key((words * weights).sum(), place)
