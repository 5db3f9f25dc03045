"""Feeds a stored run's rounds, in order, to a sequential test, and puts the outcome in words."""

import math
from typing import Any

import numpy as np

from arena.engine.rules import Array
from arena.results.rounds import Chunk, chunks
from arena.results.stats.bradley_terry import ELO
from arena.results.stats.sequential import PairedGamesTest, PairedScoresTest
from arena.store.run import Hypothesis, Run
from arena.store.runs import Store

DEFAULT_ELO, DEFAULT_DEVIATIONS = 20.0, 0.2
"""The margin in Elo, and in standard deviations."""
_PATIENCE = 200  # The fewest repeats in a row that end a comparison.
FORFEIT_GAP = 0.1  # How far a forfeit lies below the lowest score, as a share of their range.


class SequentialComparison:
    """Weighs the run's first entrant against its second."""

    def __init__(self, store: Store, run: Run) -> None:
        hypothesis = run.hypothesis
        assert hypothesis is not None
        self._store, self.run, self._hypothesis = store, run, hypothesis
        self._size = run.game.group_size
        in_elo = margin_in_elo(run.by_score, self._size)
        self._unit = "Elo" if in_elo else "standard deviations"
        settings = hypothesis.margin, hypothesis.alpha, hypothesis.beta
        self._test = (
            PairedGamesTest(*settings) if in_elo else PairedScoresTest(*settings, self._size)
        )
        self._seen: set[int] = set()
        self._repeats_in_a_row = 0
        self._lowest, self._highest = np.inf, -np.inf

    @property
    def rounds(self) -> int:
        """How many rounds have been weighed, which is never past the deciding one."""
        return self._test.rounds

    def has_ended(self) -> bool:
        """Weigh the rounds stored since the last call, up to the first that is still missing."""
        gaps = [gap for gaps in self._store.missing(self.run).values() for gap in gaps]
        complete = min((gap.start for gap in gaps), default=self.run.round_count)
        for chunk in chunks(self._store, self.run, self.rounds):
            if self._ended or self.rounds >= complete:
                break
            self._weigh(chunk, self.rounds - chunk.rounds.start, complete - chunk.rounds.start)
        return self._ended

    def verdict(self) -> dict[str, Any]:
        """The fields that a `Comparison` adds to a `Result`."""
        a, b = self.run.labels[:2]
        return {
            "a": a,
            "b": b,
            "verdict": self._test.verdict or "undecided",
            "sentence": self._sentence(),
            "margin": self._hypothesis.margin,
            "margin_unit": self._unit,
            "alpha": self._hypothesis.alpha,
            "beta": self._hypothesis.beta,
            "llr": round(self._test.llr, 6) + 0.0,
            "llr_bounds": [round(bound, 6) for bound in self._test.bounds],
        }

    @property
    def _ended(self) -> bool:
        return self._test.verdict is not None or self._only_repeats

    @property
    def _only_repeats(self) -> bool:
        return self._repeats_in_a_row >= max(_PATIENCE, len(self._seen))

    def _weigh(self, chunk: Chunk, start: int, stop: int) -> None:
        fresh = self._freshness(chunk.round_fingerprints[start:stop])
        part = slice(start, start + len(fresh))
        if self.run.by_score:
            observations = self._leads(chunk.score_sums[:2, part], chunk.forfeited[:2, part] > 0)
        elif self._size > 2:
            observations = (chunk.points_of(0) - chunk.points_of(1))[part]
        else:  # Out of two points, however many games a round has.
            observations = 2 * chunk.points_of(0)[part]
        self._test.add(observations, fresh)

    def _freshness(self, fingerprints: Array) -> Array:
        """Whether each round is the first of its kind, as far as the point of giving up."""
        fresh = []
        for fingerprint in fingerprints.tolist():
            fresh.append(fingerprint not in self._seen)
            self._seen.add(fingerprint)
            self._repeats_in_a_row = 0 if fresh[-1] else self._repeats_in_a_row + 1
            if self._only_repeats:
                break
        return np.array(fresh, np.bool_)

    def _leads(self, scores: Array, forfeited: Array) -> Array:
        """A's score minus B's. A forfeit lies below every score so far, whatever comes later."""
        lowest = np.minimum(np.minimum.accumulate(scores.min(axis=0)), self._lowest)
        highest = np.maximum(np.maximum.accumulate(scores.max(axis=0)), self._highest)
        self._lowest, self._highest = lowest[-1], highest[-1]
        gap = FORFEIT_GAP * np.where(highest > lowest, highest - lowest, 1)
        if self._size == 2:  # The rival may have been about to win the most.
            scores = np.where(forfeited[::-1], highest, scores)
        a, b = np.where(forfeited, lowest - gap, scores)
        return a - b

    def _sentence(self) -> str:
        (a, b), hypothesis = self.run.labels[:2], self._hypothesis
        margin = f"{hypothesis.margin:g} {self._unit}"
        noun = {1: "episodes each", 2: "games"}.get(self._size, "games each among the same rivals")
        spent = f"{self.rounds * self._size:,} {noun}"
        if self._test.verdict == "stronger":
            risk = f"equal agents get this verdict at most {100 * hypothesis.alpha:g}% of the time"
            return f"{a} is stronger than {b}, after {spent}; {risk}."
        if self._test.verdict == "not stronger":
            risk = f"a lead that large is missed at most {100 * hypothesis.beta:g}% of the time"
            return f"{a} is not stronger than {b} by {margin}, after {spent}; {risk}."
        if self._only_repeats or self._test.distinct_rounds * 2 < self.rounds:
            reason = "the same games keep repeating, and repeats are no evidence"
        else:
            reason = "more games may settle it"
        return f"Whether {a} is stronger than {b} is undecided after {spent}; {reason}."


def margin_in_elo(by_score: bool, group_size: int) -> bool:
    """Among shared rivals, what a lead in Elo is worth would depend on how strong they are."""
    return not by_score and group_size < 3


def ample_games(hypothesis: Hypothesis, in_elo: bool, players: int) -> int:
    """A cap that even the slowest case, a true lead of half the margin, very rarely reaches."""
    # The margin in standard deviations of a round, taking independent games with no draws.
    effect = math.tanh(hypothesis.margin / ELO / 2) * math.sqrt(players)
    effect = min(1.0, effect if in_elo else hypothesis.margin)
    width = math.log(hypothesis.alpha) + math.log(hypothesis.beta)
    return players * 100 * math.ceil(2 * (width / effect) ** 2 / 100)
