"""Sums up a run in two passes over its windows, so that memory does not grow with its length."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from arena.engine.rules import Array
from arena.referee.records import ENDINGS
from arena.results.result import PairingResult, Record, Result, Standing
from arena.results.sheets import DRAW, LOSS, UNPLAYED, WIN, Sheet, sheets
from arena.results.verdict import Judge
from arena.stats.distinct import DistinctCounter
from arena.stats.means import MeanScores
from arena.stats.ratings import Ratings, Rounds, rate
from arena.store.run import Run
from arena.store.runs import Store

_QUANTILES = {"min": 0, "p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9, "max": 1}
_QUANTILE_SAMPLE = 1_000_000


class Totals:
    """Everything that can simply be added up."""

    def __init__(self, run: Run) -> None:
        agents = len(run.entrants)
        self.records = np.zeros((len(run.rivals), 3), np.int64)  # Wins, draws, losses.
        self.first_seat = np.zeros(3, np.int64)
        self.games = np.zeros(agents, np.int64)
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        self.lowest, self.highest = np.inf, -np.inf
        self.highest_counted = -np.inf
        self.rounds = 0
        self.distinct_games, self.distinct_rounds = DistinctCounter(), DistinctCounter()
        self.lone_scores: list[Array] = []

    def add(self, sheet: Sheet) -> None:
        for column, result in enumerate((WIN, DRAW, LOSS)):
            self.records[:, column] += np.count_nonzero(sheet.results == result, axis=(1, 2))
            self.first_seat[column] += sheet.first_seat_results[result]
        self.games += sheet.game_counts.sum(axis=1)
        self.forfeits += sheet.forfeits
        for name, values in sheet.stats.items():
            self.stats[name] += values
        self.lowest, self.highest = min(self.lowest, sheet.lowest), max(self.highest, sheet.highest)
        played = sheet.game_counts.any(axis=0)
        if len(self.games) == 1:
            scores = counted_scores(sheet, -np.inf)[0, played]
            self.highest_counted = scores.max(initial=self.highest_counted)
            if self.rounds < _QUANTILE_SAMPLE:
                self.lone_scores.append(scores)
        self.rounds += int(played.sum())
        self.distinct_rounds.add(sheet.round_fingerprints[played])
        for fingerprints in sheet.game_fingerprints:
            self.distinct_games.add(fingerprints)


def total_up(store: Store, run: Run) -> Totals:
    totals = Totals(run)
    for sheet in sheets(store, run):
        totals.add(sheet)
    return totals


def summarise(store: Store, run: Run) -> Result:
    """A run's standings, with the verdict if it is a comparison."""
    return rated_summary(store, run)[0]


def rated_summary(store: Store, run: Run) -> tuple[Result, Ratings | None]:
    """The same, with the fit behind it, which can compare any two of the run's entrants."""
    result, ratings = _result(store, run)
    if run.question is None:
        return result, ratings
    judge = Judge(store, run, run.question)
    judge.has_heard_enough()
    return judge.comparison(result), ratings


def _result(store: Store, run: Run) -> tuple[Result, Ratings | None]:
    totals = total_up(store, run)
    agents, labels = len(run.entrants), run.labels
    first, second = np.array(run.rivals, np.int64).reshape(-1, 2).T
    records = np.zeros((agents, agents, 3), np.int64)
    records[first, second], records[second, first] = totals.records, totals.records[:, ::-1]

    means = MeanScores(agents)
    windows = _second_pass(store, run, totals, means)
    if agents > 1:
        anchor = labels.index(run.anchor) if run.anchor else None
        ratings = rate(records @ (1, 0.5, 0), records.sum(axis=2), windows, anchor)
    else:
        ratings = None
    for _ in windows:  # A lone agent has no ratings to read them.
        pass

    scores = np.array(means.intervals(max(0.0, totals.highest - totals.lowest)))
    if run.game.players == 2 and totals.highest > totals.lowest:
        scores = scores.clip(totals.lowest, totals.highest)
    standings = [
        _standing(label, index, totals, records[index].sum(axis=0), scores[:, index], ratings)
        for index, label in enumerate(labels)
    ]
    games = int(totals.games.sum()) // run.game.players
    first_seat = Record(*totals.first_seat.tolist())
    result = Result(
        run=run.name,
        game=run.game.label,
        players=run.game.players,
        seed=run.seed,
        games=games,
        planned_games=run.planned_games,
        distinct_games=min(totals.distinct_games.count(), games),
        rounds=totals.rounds,
        distinct_rounds=min(totals.distinct_rounds.count(), totals.rounds),
        standings=_ranked(standings, run.game.players, ratings),
        by_seat=[first_seat, first_seat.flipped()] if run.game.players == 2 else [],
        pairings=[
            PairingResult(labels[a], labels[b], *record)
            for (a, b), record in zip(run.rivals, totals.records.tolist(), strict=True)
        ],
        score_quantiles=_quantiles(totals) if agents == 1 and games else None,
    )
    return result, ratings


def counted_scores(sheet: Sheet, lowest: float) -> Array:
    """One-player scores, with a forfeit as the lowest, so that giving up early never pays."""
    return np.where(sheet.forfeited, lowest, sheet.score_sums)


def _second_pass(store: Store, run: Run, totals: Totals, means: MeanScores) -> Iterator[Rounds]:
    """Feeds `means`, which needs the lowest score, and yields what the ratings' intervals need."""
    rivals = np.array(run.rivals, np.int64).reshape(-1, 2)
    for sheet in sheets(store, run):
        sums = counted_scores(sheet, totals.lowest) if run.game.players == 1 else sheet.score_sums
        means.add(sheet.round_fingerprints, sums, sheet.game_counts)
        results = np.moveaxis(sheet.results, 2, 0)
        games = sum((each != UNPLAYED).astype(np.int8) for each in results)
        points = (sum(results) - games * LOSS) * np.float32(0.5)
        yield Rounds(sheet.round_fingerprints, rivals, np.asarray(points), np.asarray(games))


def _standing(
    label: str, index: int, totals: Totals, record: Array, score: Array, ratings: Ratings | None
) -> Standing:
    wins, draws, losses = record.tolist() if ratings else (None, None, None)
    mean, low, high = score.tolist() if totals.games[index] else (None, None, None)
    elo = (ratings.rating, ratings.low, ratings.high) if ratings else None
    rating = [round(float(each[index]), 3) + 0.0 for each in elo] if elo else [None] * 3
    forfeits = zip(ENDINGS, totals.forfeits[index].tolist(), strict=True)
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
    )


def _rounded(number: Any) -> Any:
    """Drops the last digits, which depend on how the games were cut into blocks."""
    return None if number is None else float(f"{number:.10g}")


def _ranked(standings: list[Standing], players: int, ratings: Ratings | None) -> list[Standing]:
    def merit(index: int) -> tuple[float, ...]:
        standing = standings[index]
        score = -np.inf if standing.mean_score is None else standing.mean_score
        rating = standing.rating or 0.0
        return (*((score, rating) if players == 1 else (rating, score)), -standing.forfeits)

    order = sorted(range(len(standings)), key=merit, reverse=True)
    for upper, lower in pairwise(order):
        clear = ratings is not None and ratings.is_clear_of(upper, lower)
        standings[upper] = replace(standings[upper], clear_of_next=clear)
    return [standings[index] for index in order]


def _quantiles(totals: Totals) -> dict[str, float]:
    scores = np.concatenate(totals.lone_scores).clip(totals.lowest)
    values = np.quantile(scores, list(_QUANTILES.values()))
    values[[0, -1]] = totals.lowest, max(totals.lowest, totals.highest_counted)
    return dict(zip(_QUANTILES, map(_rounded, values), strict=True))
