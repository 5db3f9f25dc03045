"""Adds up a run in one pass over its windows, so that memory does not grow with its length."""

from collections import defaultdict

import numpy as np

from arena.engine.rules import Array
from arena.referee.records import ENDINGS
from arena.results.sheets import DRAW, LOSS, UNPLAYED, WIN, Sheet, sheets
from arena.stats.distinct import DistinctCounter
from arena.stats.means import MeanScores
from arena.stats.tally import Rounds, Tally
from arena.store.run import Run
from arena.store.runs import Store

_QUANTILE_SAMPLE = 1_000_000


class Totals:
    def __init__(self, run: Run) -> None:
        agents = len(run.entrants)
        self._players = run.game.players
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
        self.means = MeanScores(agents)
        self.tally = Tally(agents, np.array(run.rivals, np.int64).reshape(-1, 2))

    def add(self, sheet: Sheet) -> None:
        self._add_results(sheet)
        self._add_scores(sheet)
        self.games += sheet.game_counts.sum(axis=1)
        self.forfeits += sheet.forfeits
        for name, values in sheet.stats.items():
            self.stats[name] += values
        played = sheet.game_counts.any(axis=0)
        if len(self.games) == 1:
            scores = np.where(sheet.forfeited, -np.inf, sheet.score_sums)[0, played]
            self.highest_counted = scores.max(initial=self.highest_counted)
            if self.rounds < _QUANTILE_SAMPLE:
                self.lone_scores.append(scores)
        self.rounds += int(np.count_nonzero(played))
        self.distinct_rounds.add(sheet.round_fingerprints[played])
        for fingerprints in sheet.game_fingerprints:
            self.distinct_games.add(fingerprints)

    def _add_results(self, sheet: Sheet) -> None:
        for column, result in enumerate((WIN, DRAW, LOSS)):
            self.records[:, column] += np.count_nonzero(sheet.results == result, axis=(1, 2))
            self.first_seat[column] += sheet.first_seat_results[result]
        games = (sheet.results != UNPLAYED).sum(axis=1, dtype=np.int8)
        points = (sheet.results.sum(axis=1, dtype=np.int8) - games * LOSS) / 2
        self.tally.add(Rounds(sheet.round_fingerprints, self.tally.pairs, points, games))

    def _add_scores(self, sheet: Sheet) -> None:
        self.lowest, self.highest = min(self.lowest, sheet.lowest), max(self.highest, sheet.highest)
        sums = sheet.score_sums
        if self._players == 1 and sheet.forfeited.any():
            sums = np.where(sheet.forfeited, 0, sums)
            self.means.add_unscored(sheet.round_fingerprints, sheet.forfeited)
        self.means.add(sheet.round_fingerprints, sums, sheet.game_counts)


def total_up(store: Store, run: Run) -> Totals:
    totals = Totals(run)
    for sheet in sheets(store, run):
        totals.add(sheet)
    # A one-player forfeit counts as the lowest score, so that giving up early never pays.
    totals.means.settle(totals.lowest)
    return totals
