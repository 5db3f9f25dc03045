"""The standings, with what else the run knows of each agent and of its place."""

from dataclasses import dataclass
from typing import TypeAlias

from arena.results.result import Record, Result, Standing
from arena.stats.ratings import Ratings
from arena.store.run import Run, StoredEntrant

_MOST_COMPARED = 60  # Every pair has an interval of its own to compute.


@dataclass(frozen=True)
class Rung:
    rank: int
    index: int
    """Among the run's entrants."""
    entrant: StoredEntrant
    standing: Standing
    peers: tuple[int, int] | None
    """The highest and lowest rank that the games cannot separate from this one, itself included."""

    @property
    def label(self) -> str:
        return self.entrant.label

    @property
    def record(self) -> Record:
        standing = self.standing
        return Record(standing.wins or 0, standing.draws or 0, standing.losses or 0)


Ladder: TypeAlias = list[Rung]
"""Best first."""


def build_ladder(run: Run, result: Result, ratings: Ratings | None) -> Ladder:
    order = [run.labels.index(standing.agent) for standing in result.standings]
    return [
        Rung(rank, index, run.entrants[index], standing, _peers(ratings, order, rank))
        for rank, (index, standing) in enumerate(zip(order, result.standings, strict=True), 1)
    ]


def _peers(ratings: Ratings | None, order: list[int], rank: int) -> tuple[int, int] | None:
    if ratings is None or len(order) > _MOST_COMPARED:
        return None
    agent = order[rank - 1]
    above = (r for r in range(1, rank) if not ratings.is_clear_of(order[r - 1], agent))
    below = (r for r in range(len(order), rank, -1) if not ratings.is_clear_of(agent, order[r - 1]))
    return next(above, rank), next(below, rank)
