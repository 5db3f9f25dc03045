"""Finds agents that beat each other in a circle, which no single rating can express."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import shortest_path

from arena.engine.rules import Array
from arena.results.result import Result
from arena.results.tables import records_by_rival
from arena.stats.uncertainty import Z_95

_MOST_CYCLES = 3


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
