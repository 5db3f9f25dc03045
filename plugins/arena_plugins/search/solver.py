"""Takes alpha-beta's move, and then tries to prove it best or to find one that is."""

from typing import Annotated

from pydantic import Field

import arena
from arena import Array, Game
from arena_plugins.search.alphabeta import AlphaBeta

GUESS_SHARE = 10  # One node in so many goes to alpha-beta.


class SolverAgent(arena.Agent):
    def __init__(
        self, game: Game, nodes: Annotated[int, Field(ge=1, le=10_000_000_000)] | None = None
    ) -> None:
        self.game = game
        if nodes is None:
            nodes = 1_000_000 if game.rules.prove else 200_000 if game.rules.record else 5000
        # Beyond that, a deeper guess would delay the many positions that are proved at once.
        guess_nodes = min(max(nodes // GUESS_SHARE, 1), 20_000)
        self.heuristic = AlphaBeta(game, guess_nodes)
        self.nodes = nodes - guess_nodes

    def act(self, batch: arena.Batch) -> Array:
        actions = self.heuristic.act(batch)
        for index, guess in enumerate(actions.tolist()):
            # A solver kept between moves would make one game depend on the others in its batch.
            solver = arena.Solver(self.game, self.nodes)
            actions[index], _ = solver.best(batch.states[index], guess)
        return actions
