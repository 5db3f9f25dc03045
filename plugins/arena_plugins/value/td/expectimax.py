"""Expectimax over samples of chance. Each move of depth wraps the search of one move less."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.minimax import discounted, has_ended, observe, side, standing
from arena_plugins.value.td.lookahead import Lookahead, rate_moves
from arena_plugins.value.td.network import Network

MOST_DEPTH = 4
_MOST_REMEMBERED = 64

RateMoves = Callable[[Game, State, Network, Any], int]


class Level(NamedTuple):
    """Room to rate the moves of one position."""

    below: Any
    """The next `Level`, or at the last move a `Lookahead`."""
    draws: Array
    """(1,): how many samples of chance follow each move."""
    legal: Array
    worths: Array
    outcome: States
    """(1,): the sample in hand."""
    observation: Array
    flat_observation: Array
    seen: Array
    """(outcomes, elements + 2): the observation, standing and mover of each distinct sample."""
    seen_worths: Array


class Expectimax:
    def __init__(
        self, game: Game, network: Network, ahead: Lookahead, nodes: int, depth: int
    ) -> None:
        self._game, self._network, self._nodes = game, network, nodes
        self._search, self._root = _SEARCHES[depth], game.blank_states(1)
        draws = np.zeros(1, np.int64)
        # Two moves deep, a sample costs about as much to look up as to rate.
        self._top = _make_level(game, ahead, draws, _MOST_REMEMBERED if depth > 2 else 0)
        for _ in range(depth - 2):
            self._top = _make_level(game, self._top, draws, _MOST_REMEMBERED)

    def best(self, state: State) -> int:
        self._root[0] = state
        return self._search(self._game, self._root, self._network, self._top, self._nodes)


def _make_level(game: Game, below: Level | Lookahead, draws: Array, remembered: int) -> Level:
    observation = game.blank_observations(1)[0]
    return Level(
        below=below,
        draws=draws,
        legal=np.zeros(game.action_count, np.bool_),
        worths=np.zeros(game.action_count),
        outcome=game.blank_states(1),
        observation=observation,
        flat_observation=observation.reshape(-1),
        seen=np.zeros((remembered + 1, observation.size + 2)),
        seen_worths=np.zeros(remembered + 1),
    )


def _one_deeper(rate: RateMoves) -> RateMoves:
    """`rate` is closed over, since a kernel that takes a function cannot be cached."""

    def rate_deeper(game: Game, state: State, network: Network, level: Level) -> int:
        """Fill in `level.worths`, and return the mover's best action."""
        game.legal(state, level.legal)
        best, best_total = -1, -math.inf
        for action in range(game.action_count):
            if level.legal[action]:
                total, known = 0.0, 0
                for draw in range(level.draws[0]):
                    level.outcome[0] = state
                    outcome = level.outcome[0]
                    outcome["rng"] = arena.derive_key(state["rng"], draw)  # Alike for each move.
                    game.step(outcome, action)
                    if has_ended(outcome):
                        total += standing(outcome)
                        continue
                    row = _look_up(game, outcome, level, known)
                    if row == known:
                        reply = rate(game, outcome, network, level.below)
                        worth = discounted(network.gamma, outcome, level.below.worths[reply])
                        level.seen_worths[row] = worth
                        known = min(known + 1, len(level.seen) - 1)
                    total += level.seen_worths[row]
                level.worths[action] = total / level.draws[0]
                if best < 0 or side(state) * total > best_total:
                    best, best_total = action, side(state) * total
        return best

    return rate_deeper


def _look_up(game: Game, outcome: State, level: Level, known: int) -> int:
    """The row of an earlier sample that looks the same, or else `known`, which now describes it."""
    seen, flat = level.seen, level.flat_observation
    if len(seen) == 1:
        return known
    observe(game, outcome, level.observation, flat)
    for element in range(len(flat)):
        seen[known, element] = flat[element]
    seen[known, len(flat)], seen[known, len(flat) + 1] = standing(outcome), outcome["player"]
    for row in range(known):
        column = 0
        while column < seen.shape[1] and seen[row, column] == seen[known, column]:
            column += 1
        if column == seen.shape[1]:
            return row
    return known


def _search_of(depth: int) -> Callable[[Game, States, Network, Level, int], int]:
    rate: RateMoves = rate_moves
    for _ in range(depth - 1):
        rate = _one_deeper(rate)

    def search(game: Game, root: States, network: Network, top: Level, nodes: int) -> int:
        game.legal(root[0], top.legal)
        samples = nodes // (top.legal.sum() * game.action_count ** (depth - 1))
        top.draws[0] = int((samples + 0.5) ** (1 / (depth - 1)))
        return rate(game, root[0], network, top)

    return blames_game(arena.kernel(search))


_SEARCHES = {depth: _search_of(depth) for depth in range(2, MOST_DEPTH + 1)}
