"""Solves stored games backwards from their ends, until the budget runs out."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from arena.checks.threads import search_each
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import Array
from arena.engine.solver import Solver
from arena.engine.states import States
from arena.store.analyses import SolvedGame, SolvedGames, SolvedMove

_CATCH_UP = 50  # The hardest tenth of a run's games get a second try, with this times the nodes.
_NODES_A_RUN, _FEWEST_NODES, _MOST_NODES = 50_000_000, 100_000, 20_000_000
_PLAIN_SLOWDOWN = 50


class PlayedGame(NamedTuple):
    seed: int
    actions: Array


def default_nodes(game: Game, games: int) -> int:
    """For each game, so that a few are solved deeply and many are solved soon."""
    nodes = min(max(_NODES_A_RUN // games, _FEWEST_NODES), _MOST_NODES)
    return nodes if game.rules.record else nodes // _PLAIN_SLOWDOWN


def solve_games(
    game: Game, played: Mapping[bytes, PlayedGame], solved: SolvedGames, nodes: int, jobs: int
) -> Iterator[bytes]:
    """Add to `solved` whatever this budget may add, and yield the key of each game that is tried.

    The cost of a position varies a thousandfold. With one budget for all, the closest games would
    be the least solved, so these get a second try to reach the ply that the others have.
    """

    def solve_down_to(ply: int, budget: int) -> Iterator[bytes]:
        wanted = [
            key
            for key in played
            if key not in solved or (solved[key].exact_from > ply and solved[key].nodes < budget)
        ]
        found = search_each(game, lambda key: _solve(game, played[key], budget, ply), wanted, jobs)
        for key, result in zip(wanted, found, strict=True):
            solved[key] = result.merged(solved.get(key, result))
            yield key

    yield from solve_down_to(0, nodes)
    reached = sorted(solved[key].exact_from for key in played)
    yield from solve_down_to(reached[(9 * len(reached) - 1) // 10], _CATCH_UP * nodes)


def _solve(game: Game, played: PlayedGame, nodes: int, earliest: int) -> SolvedGame:
    """Each game has a solver of its own, so that no result depends on the order of the games."""
    states, solver = _positions(game, played), Solver(game, nodes)
    ply, moves = len(played.actions), []
    value = solver.value(states[ply])  # A forfeited game ends in a position that needs search.
    while value is not None and ply > earliest:
        ply -= 1
        seat, action = int(states[ply]["player"]), int(played.actions[ply])
        after = value if states[ply + 1]["player"] == seat else -value
        best, value = solver._improve(states[ply], action, after)
        moves.append(SolvedMove(seat, value, after, None if value in (None, after) else best))
    return SolvedGame(nodes if value is None else 0, ply, moves[::-1])


def _positions(game: Game, played: PlayedGame) -> States:
    """Before each action, and after the last."""
    seeds = np.array([played.seed])
    live, states = LiveGames(game, seeds, seeds), game.blank_states(len(played.actions) + 1)
    states[0] = live.states[0]
    for ply, action in enumerate(played.actions.astype(np.int64)[:, None], 1):
        live.play_known_legal(action)
        states[ply] = live.states[0]
    return states
