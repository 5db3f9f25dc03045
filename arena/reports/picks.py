"""Chooses the games that are most worth a replay."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from arena.reports.ladder import Ladder
from arena.reports.survey import Survey

_UPSET_GAP = 150  # Elo: the loser was expected to take 70% of the points.
_MOST_UPSETS = 8


@dataclass(frozen=True)
class Pick:
    number: int
    why: str


def choose_replays(survey: Survey, ladder: Ladder, count: int) -> list[Pick]:
    """The kinds take turns, so that however few are shown, none crowds out the others."""
    kinds = _best(survey, ladder), _upsets(survey, ladder), _forfeits(survey, ladder)
    more = _worst(survey, ladder), _longest(survey), _one_of_each_pairing(survey, ladder)
    picks: dict[int, Pick] = {}
    for pick in chain(_in_turn([*kinds, *more]), _all_listed(survey, ladder)):
        if len(picks) == count:
            break
        picks.setdefault(pick.number, pick)
    return list(picks.values())


def _in_turn(kinds: Iterable[Iterable[Pick]]) -> Iterator[Pick]:
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


def _forfeits(survey: Survey, ladder: Ladder) -> Iterator[Pick]:
    """One for each reason that each agent had, and everyone's first before anyone's second."""

    def by_reason(label: str) -> Iterator[Pick]:
        numbers: dict[str, int] = {}
        for failure in survey.conduct.failures(label):
            numbers.setdefault(failure.reason, failure.games[0])
        return (Pick(number, "Forfeit") for number in numbers.values())

    return _in_turn(by_reason(rung.label) for rung in ladder)


def _upsets(survey: Survey, ladder: Ladder) -> Iterator[Pick]:
    """No agent has more than one, or the weakest would have them all."""
    rating = {rung.index: rung.standing.rating or 0 for rung in ladder}
    gaps = [(rating[b] - rating[a], game.number, a) for (a, b), game in survey.wins.items()]
    greatest = {winner: (gap, number) for gap, number, winner in sorted(gaps)}
    for gap, number in sorted(greatest.values(), reverse=True)[:_MOST_UPSETS]:
        if gap >= _UPSET_GAP:
            yield Pick(number, f"Upset by {gap:,.0f} points")


def _best(survey: Survey, ladder: Ladder) -> Iterator[Pick]:
    games = filter(None, (survey.best.get(rung.index) for rung in ladder))
    return (Pick(game.number, "Best episode") for game in games)


def _worst(survey: Survey, ladder: Ladder) -> Iterator[Pick]:
    """From the bottom up, so that a few replays cover more agents."""
    games = filter(None, (survey.worst.get(rung.index) for rung in reversed(ladder)))
    return (Pick(game.number, "Worst episode") for game in games)


def _longest(survey: Survey) -> list[Pick]:
    return [Pick(survey.longest.number, "Longest game")] if survey.longest else []


def _listed_numbers(survey: Survey, ladder: Ladder) -> list[range]:
    """For each pairing, from the top of the table down."""
    rank = {rung.index: rung.rank for rung in ladder}
    pairings = sorted(survey.listings, key=lambda pair: sorted(map(rank.__getitem__, pair))[::-1])
    listings = map(survey.listings.__getitem__, pairings)
    return [range(each.first, each.first + len(each.rows)) for each in listings]


def _one_of_each_pairing(survey: Survey, ladder: Ladder) -> list[Pick]:
    """With one player, each agent's best episode has done this already."""
    listed = [] if survey.best else _listed_numbers(survey, ladder)
    # A round of its own for each, or they would all share one opening.
    return [Pick(each[2 * place % len(each)], "Sample") for place, each in enumerate(listed)]


def _all_listed(survey: Survey, ladder: Ladder) -> Iterator[Pick]:
    listed = _listed_numbers(survey, ladder)
    yield from _in_turn((Pick(number, "Sample") for number in numbers) for numbers in listed)
