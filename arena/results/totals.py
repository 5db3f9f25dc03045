"""Adds up a run's chunks in flat memory."""

from collections import defaultdict

import numpy as np

from arena.engine.records import ENDINGS
from arena.engine.rules import Array
from arena.results.rounds import DRAW, LOSS, UNPLAYED, WIN, Chunk, chunks
from arena.results.stats.clusters import RoundPoints, Tally
from arena.results.stats.distinct import DistinctCounter
from arena.results.stats.means import MeanScores
from arena.store.run import Run
from arena.store.runs import Store

_QUANTILE_SAMPLE = 1_000_000


class Totals:
    def __init__(self, run: Run) -> None:
        agents = len(run.entrants)
        self._run = run
        self.records = np.zeros((len(run.rivals), 3), np.int64)  # Wins, draws, losses.
        self.first_seat = np.zeros(3, np.int64)
        self.games = np.zeros(agents, np.int64)
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        self.lowest, self.highest = np.inf, -np.inf
        self.highest_counted = -np.inf
        self.rounds = self.cut_short = 0
        self._distinct_games, self._distinct_rounds = DistinctCounter(), DistinctCounter()
        self.lone_scores: list[Array] = []
        self.means = MeanScores(agents)
        self.tally = Tally(agents, np.array(run.rivals, np.int64).reshape(-1, 2))

    def add(self, chunk: Chunk) -> None:
        self._add_results(chunk)
        self._add_scores(chunk)
        self.games += chunk.game_counts.sum(axis=1)
        self.forfeits += chunk.forfeits
        self.cut_short += chunk.cut_short
        for name, values in chunk.stats.items():
            self.stats[name] += values
        played = chunk.game_counts.any(axis=0)
        if len(self.games) == 1:
            scores = np.where(chunk.forfeited, -np.inf, chunk.score_sums)[0, played]
            self.highest_counted = scores.max(initial=self.highest_counted)
            if self.rounds < _QUANTILE_SAMPLE:
                self.lone_scores.append(scores)
        self.rounds += int(np.count_nonzero(played))
        if not self._run.game.chance:
            self._distinct_rounds.add(chunk.round_fingerprints[played])
            for fingerprints in chunk.game_fingerprints:
                self._distinct_games.add(fingerprints)

    @property
    def game_count(self) -> int:
        return int(self.games.sum()) // self._run.game.players

    def distinct(self) -> tuple[int, int]:
        """How many games, and how many rounds, are not repeats."""
        games, rounds = self.game_count, self.rounds
        if self._run.game.chance:
            return games, rounds
        return min(self._distinct_games.count(), games), min(self._distinct_rounds.count(), rounds)

    def _add_results(self, chunk: Chunk) -> None:
        for column, result in enumerate((WIN, DRAW, LOSS)):
            self.records[:, column] += np.count_nonzero(chunk.results == result, axis=(1, 2))
            self.first_seat[column] += chunk.first_seat_results[result]
        games = (chunk.results != UNPLAYED).sum(axis=1, dtype=np.int8)
        points = (chunk.results.sum(axis=1, dtype=np.int8) - games * LOSS) / 2
        self.tally.add(RoundPoints(chunk.round_fingerprints, self.tally.pairs, points, games))

    def _add_scores(self, chunk: Chunk) -> None:
        self.lowest, self.highest = min(self.lowest, chunk.lowest), max(self.highest, chunk.highest)
        sums = chunk.score_sums
        if chunk.forfeited.any() and (self._run.by_score or self._run.game.players == 1):
            # Stored scores go, and `total_up` puts the run's extremes in their place.
            if self._run.game.players == 1:
                sums = np.where(chunk.forfeited, 0, sums)
            else:
                sums = sums + chunk.forfeited - chunk.walkovers
            self.means.add_unscored(chunk.round_fingerprints, chunk.forfeited, chunk.walkovers)
        self.means.add(chunk.round_fingerprints, sums, chunk.game_counts)


def total_up(store: Store, run: Run) -> Totals:
    totals = Totals(run)
    for chunk in chunks(store, run):
        totals.add(chunk)
    # A forfeit counts as the lowest score and a walkover as the highest, so giving up never pays.
    totals.means.settle(totals.lowest, totals.highest)
    return totals
