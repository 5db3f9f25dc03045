"""A run's totals as standings: rated, with intervals, and ranked."""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from arena.engine.records import ENDINGS
from arena.engine.rules import Array
from arena.results.bracket import Bracket, bracket_of, bracket_table, champion_of
from arena.results.comparison import SequentialComparison
from arena.results.formats import as_text
from arena.results.ranking import Order, never_moved
from arena.results.standings import PairingResult, Record, Standing, Summary
from arena.results.stats.ratings import Ratings, rate
from arena.results.stats.sequential import Verdict
from arena.results.totals import Totals, total_up
from arena.results.where import Where
from arena.store.run import Run
from arena.store.runs import Store
from arena.text import Table

_QUANTILES = {"min": 0, "p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9, "max": 1}


@dataclass(frozen=True, repr=False)
class Result(Summary):
    """What a match or a league comes to."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        pairings = [dict(vars(each)) for each in self.pairings]  # Too many for `asdict`.
        return asdict(replace(self, pairings=[])) | {"pairings": pairings}

    def __repr__(self) -> str:
        return as_text(self)


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A result with the answer to whether `a` is stronger than `b`."""

    a: str
    b: str
    verdict: Verdict
    sentence: str
    margin: float
    margin_unit: str
    alpha: float
    beta: float
    llr: float
    """The log-likelihood ratio, which decides on leaving `llr_bounds`."""
    llr_bounds: list[float]

    def _conclusions(self) -> list[str]:
        return [self.sentence]


@dataclass(frozen=True, repr=False)
class Knockout(Result):
    """A result whose standings follow the stage that each agent reached."""

    champion: str | None
    """None until the final is over."""
    bracket: Bracket

    def _matches(self) -> Table:
        return bracket_table(self.bracket)

    def _conclusions(self) -> list[str]:
        return [] if self.champion is None else [f"{self.champion} is the champion."]


def summarise(store: Store, run: Run) -> Result:
    """A run's standings, with the verdict if it is a comparison."""
    return ordered_summary(store, run)[0]


def ordered_summary(store: Store, run: Run) -> tuple[Result, Order]:
    """The same, with the order behind it, which can compare any two of the run's entrants."""
    bracket = bracket_of(store, run) if run.seeding else []
    result, order = _result(store, run, bracket)
    if bracket:
        return Knockout(**vars(result), champion=champion_of(bracket), bracket=bracket), order
    if run.hypothesis is None:
        return result, order
    test = SequentialComparison(store, run)
    test.has_ended()
    return Comparison(**vars(result), **test.verdict()), order


def summarise_part(store: Store, run: Run, where: Where) -> Result:
    """The standings from some of the games, which decide no comparison and no knockout."""
    result, _ = _result(store, run, [], where)
    if not result.games:
        raise where.why_none(run.name)
    return result


def _result(
    store: Store, run: Run, bracket: Bracket, where: Where | None = None
) -> tuple[Result, Order]:
    totals = total_up(store, run, where)
    agents, labels = len(run.entrants), run.labels
    first, second = totals.tally.pairs.T
    records = np.zeros((agents, agents, 3), np.int64)
    records[first, second], records[second, first] = totals.records, totals.records[:, ::-1]

    anchor = labels.index(run.anchor) if run.anchor else None
    ratings = rate(totals.tally, anchor, run.paired_by_results) if agents > 1 else None
    scores = np.array(totals.means.intervals(totals.lowest, totals.highest))
    if run.game.group_size > 1 and totals.highest > totals.lowest:
        scores = scores.clip(totals.lowest, totals.highest)
    standings = [
        _standing(label, index, totals, records[index].sum(axis=0), scores[:, index], ratings)
        for index, label in enumerate(labels)
    ]
    for index, entrant in enumerate(run.entrants):
        if entrant.student:
            standings[index] = replace(standings[index], student=entrant.student.model_dump())
    for index in never_moved(store, run, totals):
        standings[index] = replace(standings[index], never_moved=True)
    order = Order(run, standings, totals, ratings, bracket)
    games, (distinct_games, distinct_rounds) = totals.game_count, totals.distinct()
    by_seat = totals.by_seat.tolist() if run.game.group_size > 1 else []
    result = Result(
        run=run.name,
        game=run.game.label,
        players=run.game.players,
        seed=run.seed,
        games=games,
        planned_games=run.planned_games + run.games_to_come,
        distinct_games=distinct_games,
        rounds=totals.rounds,
        distinct_rounds=distinct_rounds,
        standings=_ranked(standings, order, by_strength=not bracket),
        by_seat=[Record(*record) for record in by_seat],
        pairings=[
            PairingResult(labels[a], labels[b], *record)
            for (a, b), record in zip(run.rivals, totals.records.tolist(), strict=True)
        ],
        score_quantiles=_quantiles(totals) if agents == 1 and games else None,
        rank="score" if run.by_score else "wins",
        rated=agents > 1 and run.rank != "score",
        cut_short=totals.cut_short,
        schedule=run.schedule,
        team=run.game.team,
        where=str(where) if where else None,
    )
    return result, order


def _standing(
    label: str, index: int, totals: Totals, record: Array, score: Array, ratings: Ratings | None
) -> Standing:
    if totals.tally.group_size == 1 and not len(totals.records):  # No two played the same seeds.
        ratings = None
    wins, draws, losses = record.tolist() if ratings else (None, None, None)
    mean, low, high = score.tolist() if totals.games[index] else (None, None, None)
    elo = (ratings.rating, ratings.low, ratings.high) if ratings else None
    rating = [round(float(each[index]), 3) + 0.0 for each in elo] if elo else [None] * 3
    forfeits = zip(ENDINGS, totals.forfeits[index].tolist(), strict=True)
    placed = bool(totals.place_sums[index])
    return Standing(
        agent=label,
        games=int(totals.games[index]),
        wins=wins,
        draws=draws,
        losses=losses,
        forfeits=int(totals.forfeits[index].sum()),
        forfeit_reasons={reason: count for reason, count in forfeits if count},
        mean_score=_rounded(mean),
        score_low=_rounded(low),
        score_high=_rounded(high),
        stats={
            name: _rounded(sums[index] / counts[index])
            for name, (sums, counts) in sorted(totals.stats.items())
            if counts[index]
        },
        rating=rating[0],
        rating_low=rating[1],
        rating_high=rating[2],
        clear_of_next=None,
        first_places=int(totals.first_places[index]) if placed else None,
        mean_place=_rounded(totals.place_sums[index] / totals.seats[index]) if placed else None,
    )


def _rounded(number: Any) -> Any:
    """Drops the last digits, which depend on how the games were cut into blocks."""
    return None if number is None else float(f"{number:.10g}")


def _ranked(standings: list[Standing], order: Order, by_strength: bool) -> list[Standing]:
    neighbours = pairwise(order.best_first if by_strength else ())
    clear = {upper: order.is_clear_of(upper, lower) for upper, lower in neighbours}
    return [replace(standings[each], clear_of_next=clear.get(each)) for each in order.best_first]


def _quantiles(totals: Totals) -> dict[str, float]:
    scores = np.concatenate(totals.lone_scores).clip(totals.lowest)
    values = np.quantile(scores, list(_QUANTILES.values()))
    values[[0, -1]] = totals.lowest, max(totals.lowest, totals.highest_counted)
    return dict(zip(_QUANTILES, map(_rounded, values), strict=True))
