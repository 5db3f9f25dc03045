"""Chooses the games that are most worth a replay."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, permutations, zip_longest

from arena.views.report.details import RunDetails
from arena.views.report.standings import Ranking

_UPSET_GAP = 150  # Elo: the loser was expected to take 70% of the points.
_MOST_UPSETS = 8
_MOST_NEEDED = 400


@dataclass(frozen=True)
class Pick:
    number: int
    why: str


def choose_replays(
    details: RunDetails, ranking: Ranking, count: int, rated: bool, agent: int | None
) -> list[Pick]:
    """Takes one of each kind in turn, so that a few replays still cover every kind."""
    upsets = _upsets(details, ranking) if rated else ()
    kinds = _best(details, ranking), upsets, _forfeits(details, ranking)
    more = _worst(details, ranking), _longest(details), _one_of_each_pairing(details, ranking)
    picks: dict[int, Pick] = {}
    for pick in chain(_in_turn([*kinds, *more]), _all_listed(details, ranking)):
        if len(picks) == count:
            break
        if agent is None or agent in details.group_of(pick.number):
            picks.setdefault(pick.number, pick)
    return list(picks.values())


def a_win_and_a_loss_each(details: RunDetails, ranking: Ranking, agent: int | None) -> list[Pick]:
    """Or with one player, each agent's best and worst episode. A game can serve two agents."""
    rows = [row for row in ranking if agent in (None, row.index)]
    # Failing those, an agent's forfeit or any game of its own is better than none.
    found = {row.index: {"any": n} for row in rows for n in _first_games(details, row.index)}
    wins = ((*rivals, number) for rivals, number in details.agent_totals.first_wins.items())
    for winner, loser, number in chain(wins, _by_forfeit(details)):
        found.get(winner, {}).setdefault("win", number)
        found.get(loser, {}).setdefault("loss", number)
    picks = [*_best(details, rows), *_worst(details, rows)]
    for row in rows:
        games = found.get(row.index, {})
        picks += [Pick(games[k], f"A {k} for {row.label}") for k in ("win", "loss") if k in games]
        if games.keys() == {"any"} and row.index not in details.best:
            picks.append(Pick(games["any"], "Sample"))
    return list({pick.number: pick for pick in picks}.values())[:_MOST_NEEDED]


def _first_games(details: RunDetails, agent: int) -> list[int]:
    return [each.first for group, each in details.listings.items() if agent in group][:1]


def _by_forfeit(details: RunDetails) -> Iterator[tuple[int, int, int]]:
    """The winner, loser and number of each comparison in the listed games that had a forfeit."""
    for group, listing in details.listings.items():
        for index, (_, _, _, culprits, *scores) in enumerate(listing.rows):
            for one, other in permutations(range(len(group)), 2) if culprits else ():
                winner, loser = (group[(seat + index) % len(group)] for seat in (one, other))
                if winner != loser and scores[one] > scores[other]:
                    yield winner, loser, listing.first + index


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
    wins = details.agent_totals.first_wins
    gaps = [(rating[b] - rating[a], number, a) for (a, b), number in wins.items()]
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
    return [details.listings[pairing].numbers for pairing in pairings]


def _one_of_each_pairing(details: RunDetails, ranking: Ranking) -> list[Pick]:
    """With one player, each agent's best episode has done this already."""
    listed = [] if details.best else _listed_numbers(details, ranking)
    # A round of its own for each, or they would all share one opening.
    return [Pick(each[2 * place % len(each)], "Sample") for place, each in enumerate(listed)]


def _all_listed(details: RunDetails, ranking: Ranking) -> Iterator[Pick]:
    listed = _listed_numbers(details, ranking)
    yield from _in_turn((Pick(number, "Sample") for number in numbers) for numbers in listed)
