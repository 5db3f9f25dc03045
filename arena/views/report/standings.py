"""What a page says beside the standings: each agent's peers, and cycles of wins."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse.csgraph import shortest_path

from arena.engine.rules import Array
from arena.results.formats import has_score_interval, records_by_rival, shared_ranks
from arena.results.ranking import Order
from arena.results.result import Result
from arena.results.standings import Record, Standing
from arena.results.stats.special import Z_95
from arena.store.run import EntrantVersion, Run
from arena.views.report.charts import Axis

_MOST_COMPARED = 60  # Every pair has an interval of its own to compute.
_MOST_CYCLES = 3


@dataclass(frozen=True)
class Row:
    rank: int
    """From 1, and never shared, so a page's scripts use it as the agent's id."""
    place: int
    """The rank that is shown. As in the marks, agents with equal figures share one."""
    index: int
    """Among the run's entrants."""
    entrant: EntrantVersion
    standing: Standing
    peers: tuple[int, int] | None
    """The highest and lowest rank that the games cannot separate from this one, itself included."""
    score_interval: tuple[float, float] | None
    """None with too few games."""

    @property
    def label(self) -> str:
        return self.entrant.label

    @property
    def always_forfeited(self) -> bool:
        """If so, its mean score is only the score that is given to a forfeit."""
        return 0 < self.standing.games <= self.standing.forfeits

    @property
    def record(self) -> Record:
        standing = self.standing
        return Record(standing.wins or 0, standing.draws or 0, standing.losses or 0)


Ranking: TypeAlias = list[Row]
"""Best first."""


def build_ranking(run: Run, result: Result, order: Order) -> Ranking:
    rows, places = [], shared_ranks(result)
    for rank, (index, standing) in enumerate(
        zip(order.best_first, result.standings, strict=True), 1
    ):
        ends = standing.score_low or 0.0, standing.score_high or 0.0
        interval = ends if has_score_interval(result, standing) else None
        entrant, peers = run.entrants[index], _peers(order, rank)
        rows.append(Row(rank, places[rank - 1], index, entrant, standing, peers, interval))
    return rows


def _peers(order: Order, rank: int) -> tuple[int, int] | None:
    ranked = order.best_first
    if not 1 < len(ranked) <= _MOST_COMPARED:
        return None
    agent = ranked[rank - 1]
    above = (r for r in range(1, rank) if not order.is_clear_of(ranked[r - 1], agent))
    below = (r for r in range(len(ranked), rank, -1) if not order.is_clear_of(agent, ranked[r - 1]))
    return next(above, rank), next(below, rank)


def rating_axis(ranking: Ranking) -> Axis:
    """A clean sweep's interval is all but open-ended, and may not squeeze the others."""
    standings = [r.standing for r in ranking if r.standing.games and not r.standing.never_moved]
    ratings = Axis.around([each.rating for each in standings], margin=0)
    ends = Axis.around(end for s in standings for end in (s.rating_low, s.rating_high))
    room = max(400, (ratings.high - ratings.low) / 5)
    return Axis(max(ends.low, ratings.low - room), min(ends.high, ratings.high + room))


def score_axis(ranking: Ranking) -> Axis:
    ends = (row.score_interval or [row.standing.mean_score] for row in ranking)
    return Axis.around(end for each in ends for end in each)


@dataclass(frozen=True)
class Cycle:
    ranks: list[int]
    """Each has a winning record against the next, and the last against the first."""
    firm: bool
    """Whether every one of those leads passes a sign test."""


def find_cycles(result: Result) -> list[Cycle]:
    """A few short cycles of firm leads, or if there are none, of any leads."""
    leads = _leads(result)
    firm = [Cycle(ranks, True) for ranks in _cycles(np.where(leads >= Z_95, leads, 0))]
    return firm or [Cycle(ranks, False) for ranks in _cycles(leads)]


def _leads(result: Result) -> Array:
    """How many standard errors each row is ahead of each column, in the order of the standings."""
    place = {standing.agent: index for index, standing in enumerate(result.standings)}
    leads = np.zeros((len(place), len(place)))
    for (a, b), record in records_by_rival(result).items():
        if record.wins > record.losses:
            decided = record.wins + record.losses
            leads[place[a], place[b]] = (record.wins - record.losses) / np.sqrt(decided)
    return leads


def _cycles(leads: Array) -> list[list[int]]:
    """Every cycle has a lead over a higher rank, and a way back from that rank."""
    # A slim lead costs a little more, so of two ways of equal length the firmer is taken.
    costs = np.where(leads > 0, 1 + 0.5 / (1 + leads), 0)
    distances, previous = shortest_path(costs, return_predecessors=True)
    found: dict[frozenset[int], tuple[float, list[int]]] = {}
    for lower, upper in np.argwhere(np.tril(leads > 0) & np.isfinite(distances.T)).tolist():
        way = [lower]
        while way[0] != upper:
            way.insert(0, int(previous[upper, way[0]]))
        weakest = leads[way, [*way[1:], upper]].min()
        found.setdefault(frozenset(way), (weakest, [place + 1 for place in way]))
    ordered = sorted(found.values(), key=lambda cycle: -cycle[0])
    return [ranks for _, ranks in ordered[:_MOST_CYCLES]]
