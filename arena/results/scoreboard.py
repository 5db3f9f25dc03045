"""Head-to-head totals so far, from which a schedule chooses its next games."""

from collections.abc import Iterable, Sequence

import numpy as np

from arena.engine.rules import Array
from arena.results.stats.bradley_terry import BradleyTerry
from arena.results.stats.clusters import RoundPoints


class Scoreboard:
    def __init__(self, agents: int) -> None:
        self.points, self.games = np.zeros((2, agents, agents))
        """Of each row against each column, counting a comparison as a game."""

    def add(self, rivals: Array, results: Iterable[RoundPoints]) -> None:
        for pairs, _, points, games in results:
            first, second = rivals[pairs].T
            np.add.at(self.points, (first, second), points)
            np.add.at(self.points, (second, first), games - points)
            np.add.at(self.games, (first, second), games)
            np.add.at(self.games, (second, first), games)

    def in_order(self, agents: Sequence[int]) -> "Scoreboard":
        board, cells = Scoreboard(0), np.ix_(agents, agents)
        board.points, board.games = self.points[cells], self.games[cells]
        return board

    def model(self) -> BradleyTerry:
        pairs = first, second = np.triu(self.games).nonzero()
        return BradleyTerry(len(self.games), first, second, self.points[pairs], self.games[pairs])
