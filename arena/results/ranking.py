"""Who ranks above whom, and whether the games show it."""

import numpy as np

from arena.results.bracket import Bracket, stages_won
from arena.results.standings import Standing
from arena.results.stats.ratings import Ratings
from arena.results.totals import Totals
from arena.store.run import Run
from arena.store.runs import Store


class Order:
    """Entrants are named by their index, which is also their place in `standings`."""

    def __init__(
        self,
        run: Run,
        standings: list[Standing],
        totals: Totals,
        ratings: Ratings | None,
        bracket: Bracket,
    ) -> None:
        self._stages_won = stages_won(bracket)
        self._run, self._standings, self._totals, self._ratings = run, standings, totals, ratings
        self.best_first = sorted(range(len(standings)), key=self._merit, reverse=True)

    def is_clear_of(self, upper: int, lower: int) -> bool:
        """Whether the games show that `upper` is the stronger."""
        idle = self._standings[upper].never_moved, self._standings[lower].never_moved
        if any(idle) or self._ratings is None:
            return idle == (False, True)
        if self._run.rank == "score":
            totals, run = self._totals, self._run
            challenger = {run.labels[each] in run.gauntlet for each in (upper, lower)}
            if len(challenger) > 1 and run.game.group_size > 1:  # They met different rivals.
                return False
            least, _ = totals.means.difference(upper, lower, totals.lowest, totals.highest)
            return bool(least > 0)
        return self._ratings.is_clear_of(upper, lower)

    def _merit(self, index: int) -> tuple[float, ...]:
        standing = self._standings[index]
        if standing.never_moved:  # Its wins are only its rivals' earlier failures.
            return 0, self._stages_won[standing.agent]
        if not standing.games and not self._stages_won:
            return (0.5,)
        score = -np.inf if standing.mean_score is None else standing.mean_score
        rating = standing.rating or 0.0
        figures = (score, rating) if self._run.by_score else (rating, score)
        return 1, self._stages_won[standing.agent], *figures, -standing.forfeits


def never_moved(store: Store, run: Run, totals: Totals) -> set[int]:
    """The entrants that have forfeited, and have not made one legal move."""
    if run.game.judged:  # Its moves are not known.
        return set()
    idle = set(np.flatnonzero(totals.forfeits.any(axis=1)).tolist())
    for placement in store.placements(run) if idle else ():
        if idle.intersection(group := placement.group):
            moves = store.block(run, placement).games.own_moves
            for rotation in range(len(group)):
                seats = np.flatnonzero(moves[rotation :: len(group)].any(axis=0))
                idle -= {group[(seat + rotation) % len(group)] for seat in seats.tolist()}
    return idle
