"""Adds up a run's chunks in flat memory."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from arena.engine.records import ENDINGS
from arena.engine.rules import Array
from arena.results.rounds import Chunk, chunks
from arena.results.stats.clusters import PairTally, RoundPoints
from arena.results.stats.distinct import DistinctCounter
from arena.results.stats.means import MeanScores
from arena.results.where import Where
from arena.store.run import Run
from arena.store.runs import Store

_QUANTILE_SAMPLE = 1_000_000


class Totals:
    def __init__(self, run: Run) -> None:
        agents = len(run.entrants)
        self._run = run
        self.records = np.zeros((len(run.rivals), 3), np.int64)  # Wins, draws, losses.
        self.by_seat = np.zeros((run.game.group_size, 3), np.int64)
        self.games, self.seats, self.first_places, self.place_sums = np.zeros((4, agents))
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        self.lowest, self.highest = np.inf, -np.inf
        self.highest_counted = -np.inf
        self.rounds = self.cut_short = 0
        self._distinct_games, self._distinct_rounds = DistinctCounter(), DistinctCounter()
        self.lone_scores: list[Array] = []
        self.means = MeanScores(agents)
        self.tally = _empty_tally(run)

    def add(self, chunk: Chunk) -> None:
        self.tally.add(chunk.round_fingerprints, self._recorded(chunk))
        self._add_scores(chunk)
        self.by_seat += chunk.by_seat
        self.games += chunk.games
        self.seats += chunk.seat_counts.sum(axis=1)
        self.first_places += chunk.first_places
        self.place_sums += chunk.place_sums
        self.forfeits += chunk.forfeits
        self.cut_short += chunk.cut_short
        for name, values in chunk.stats.items():
            self.stats[name] += values
        played = chunk.seat_counts.any(axis=0)
        if len(self.games) == 1:
            scores = np.where(chunk.forfeited, -np.inf, chunk.score_sums)[0, played]
            self.highest_counted = scores.max(initial=self.highest_counted)
            if self.rounds < _QUANTILE_SAMPLE:
                self.lone_scores.append(scores)
        self.rounds += int(np.count_nonzero(played))
        if self._run.rounds_can_repeat:
            self._distinct_rounds.add(chunk.round_fingerprints[played])
            for fingerprints in chunk.game_fingerprints:
                self._distinct_games.add(fingerprints)

    @property
    def game_count(self) -> int:
        return int(self.seats.sum()) // self._run.game.group_size

    def distinct(self) -> tuple[int, int]:
        """How many games, and how many rounds, are not repeats."""
        games, rounds = self.game_count, self.rounds
        if not self._run.rounds_can_repeat:
            return games, rounds
        return min(self._distinct_games.count(), games), min(self._distinct_rounds.count(), rounds)

    def _recorded(self, chunk: Chunk) -> Iterator[RoundPoints]:
        """The chunk's points, adding each to the pairs' records on the way."""
        for each in chunk.comparisons():
            pairs, *counts = np.broadcast_arrays(each.pairs, each.wins, each.games, each.losses)
            wins, games, losses = (
                np.bincount(pairs.ravel(), count.ravel(), len(self.records)) for count in counts
            )
            self.records += np.array([wins, games - wins - losses, losses], np.int64).T
            yield each.points()

    def _add_scores(self, chunk: Chunk) -> None:
        self.lowest, self.highest = min(self.lowest, chunk.lowest), max(self.highest, chunk.highest)
        sums = chunk.score_sums
        if chunk.forfeited.any() and (self._run.by_score or self._run.game.group_size == 1):
            # Stored scores go, and `total_up` puts the run's extremes in their place.
            sums = sums - chunk.unscored_sums
            self.means.add_unscored(chunk.round_fingerprints, chunk.forfeited, chunk.walkovers)
        self.means.add(chunk.round_fingerprints, sums, chunk.seat_counts)


def _empty_tally(run: Run) -> PairTally:
    size, pairs = run.game.group_size, np.array(run.rivals, np.int64).reshape(-1, 2)
    if size == 1 or run.planned_games * size >= len(pairs) * run.round_count:
        return PairTally(len(run.entrants), pairs, size)
    from arena.results.stats.sparse import SparsePairTally  # It is slow to import.

    return SparsePairTally(len(run.entrants), pairs, size)


def total_up(store: Store, run: Run, where: Where | None = None) -> Totals:
    totals = Totals(run)
    for chunk in chunks(store, run, where=where):
        totals.add(chunk)
    # A forfeit counts as the lowest score and a walkover as the highest, so giving up never pays.
    totals.means.settle(totals.lowest, totals.highest)
    return totals
