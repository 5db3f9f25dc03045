"""Chooses the games that are most worth a replay."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from arena.views.report.details import RunDetails
from arena.views.report.standings import Ranking

_UPSET_GAP = 150  # Elo: the loser was expected to take 70% of the points.
_MOST_UPSETS = 8


@dataclass(frozen=True)
class Pick:
    number: int
    why: str


def choose_replays(details: RunDetails, ranking: Ranking, count: int, rated: bool) -> list[Pick]:
    """The kinds take turns, so that however few are shown, none crowds out the others."""
    upsets = _upsets(details, ranking) if rated else ()
    kinds = _best(details, ranking), upsets, _forfeits(details, ranking)
    more = _worst(details, ranking), _longest(details), _one_of_each_pairing(details, ranking)
    picks: dict[int, Pick] = {}
    for pick in chain(_in_turn([*kinds, *more]), _all_listed(details, ranking)):
        if len(picks) == count:
            break
        picks.setdefault(pick.number, pick)
    return list(picks.values())


def _in_turn(kinds: Iterable[Iterable[Pick]]) -> Iterator[Pick]:
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


def _forfeits(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    """One for each reason that each agent had, and everyone's first before anyone's second."""

    def by_reason(label: str) -> Iterator[Pick]:
        numbers: dict[str, int] = {}
        for failure in details.agent_totals.failures(label):
            numbers.setdefault(failure.reason, failure.games[0])
        return (Pick(number, "Forfeit") for number in numbers.values())

    return _in_turn(by_reason(row.label) for row in ranking)


def _upsets(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    """No agent has more than one, or the weakest would have them all."""
    rating = {row.index: row.standing.rating or 0 for row in ranking}
    gaps = [(rating[b] - rating[a], game.number, a) for (a, b), game in details.wins.items()]
    greatest = {winner: (gap, number) for gap, number, winner in sorted(gaps)}
    for gap, number in sorted(greatest.values(), reverse=True)[:_MOST_UPSETS]:
        if gap >= _UPSET_GAP:
            yield Pick(number, f"Upset by {gap:,.0f} points")


def _best(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    games = filter(None, (details.best.get(row.index) for row in ranking))
    return (Pick(game.number, "Best episode") for game in games)


def _worst(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    """From the bottom up, so that a few replays cover more agents."""
    games = filter(None, (details.worst.get(row.index) for row in reversed(ranking)))
    return (Pick(game.number, "Worst episode") for game in games)


def _longest(details: RunDetails) -> list[Pick]:
    return [Pick(details.longest.number, "Longest game")] if details.longest else []


def _listed_numbers(details: RunDetails, ranking: Ranking) -> list[range]:
    """For each pairing, from the top of the table down."""
    rank = {row.index: row.rank for row in ranking}
    pairings = sorted(details.listings, key=lambda pair: sorted(map(rank.__getitem__, pair))[::-1])
    listings = map(details.listings.__getitem__, pairings)
    return [range(each.first, each.first + len(each.rows)) for each in listings]


def _one_of_each_pairing(details: RunDetails, ranking: Ranking) -> list[Pick]:
    """With one player, each agent's best episode has done this already."""
    listed = [] if details.best else _listed_numbers(details, ranking)
    # A round of its own for each, or they would all share one opening.
    return [Pick(each[2 * place % len(each)], "Sample") for place, each in enumerate(listed)]


def _all_listed(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    listed = _listed_numbers(details, ranking)
    yield from _in_turn((Pick(number, "Sample") for number in numbers) for numbers in listed)
