"""A window of stored rounds as dense arrays, which is how every statistic reads them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array
from arena.referee.records import ENDINGS, NOBODY
from arena.stats.distinct import FINGERPRINT_RANGE
from arena.store.blocks import WINDOW
from arena.store.encoding import Results
from arena.store.run import Pairing, Run
from arena.store.runs import Store

UNPLAYED, LOSS, DRAW, WIN = range(4)
_GAMES_AT_ONCE = 100_000


class Sheet:
    """With A agents, P pairs of rivals and R rounds."""

    def __init__(self, run: Run, rounds: range, layout: "Layout") -> None:
        agents, players = len(run.entrants), run.game.players
        self.rounds = rounds
        self._layout = layout
        self._players = players
        self.results = np.zeros((len(run.rivals), players, len(rounds)), np.int8)
        """(P, games in a round, R): UNPLAYED, or LOSS, DRAW or WIN for the first rival."""
        self.score_sums = np.zeros((agents, len(rounds)))
        self.game_counts = np.zeros((agents, len(rounds)), np.int64)
        self.forfeited = np.zeros((agents, len(rounds)), np.bool_)
        self.round_fingerprints = np.zeros(len(rounds), np.int64)
        self.game_fingerprints: list[Array] = []
        self.first_seat_results = np.zeros(4, np.int64)
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        """The sum and the count of each stat over each agent's games."""
        self.lowest, self.highest = np.inf, -np.inf

    def fill(self, blocks: Iterable[tuple[Pairing, range, Results]]) -> None:
        for rounds, group in _groups(blocks):
            self._add(rounds, group)
        self.round_fingerprints &= FINGERPRINT_RANGE - 1
        if self._players == 1:
            self._compare_scores()

    def _add(self, rounds: range, blocks: dict[Pairing, Results]) -> None:
        """Take B blocks that cover the same R rounds."""
        span = slice(rounds.start - self.rounds.start, rounds.stop - self.rounds.start)
        pairings = np.array([self._layout.index[pairing] for pairing in blocks])
        # Both are (B, R, seatings), the scores for each seat.
        shape = len(blocks), len(rounds), self._players
        fingerprints = np.array([each.fingerprints for each in blocks.values()]).reshape(shape)
        scores = np.array([each.scores for each in blocks.values()]).swapaxes(0, 1)
        scores = scores.reshape(self._players, *shape)
        self.lowest = min(self.lowest, float(scores.min()))
        self.highest = max(self.highest, float(scores.max()))
        for seating in range(self._players):
            # Mixed, or the bits of equal games would cancel in their round's sum.
            salts = self._layout.salts[pairings, seating, None]
            salted = derive_keys(fingerprints[..., seating] ^ salts, 0)
            self.game_fingerprints.append(salted)
            self.round_fingerprints[span] += salted.sum(axis=0)
            self._add_scores(scores[..., seating].copy(), pairings, span, seating)
        for index, (pairing, results) in zip(pairings, blocks.items(), strict=True):
            if results.culprits.max() != NOBODY:
                self._add_forfeits(results, index, span.start)
            for name, values in results.stats.items():
                known = values[np.isfinite(values)]
                self.stats[name][:, pairing] += [[known.sum()], [len(known)]]

    def _add_scores(self, scores: Array, pairings: Array, rounds: slice, seating: int) -> None:
        """`scores` is (seats, B, R)."""
        layout = self._layout
        seated = layout.seats[pairings, seating]  # (B, seats)
        for agents, rows in zip(seated.T.tolist(), scores, strict=True):
            for agent, row in zip(agents, rows, strict=True):
                self.score_sums[agent, rounds] += row
                self.game_counts[agent, rounds] += 1
        if self._players == 2:
            lead = _lead(*scores)
            for result in LOSS, DRAW, WIN:
                self.first_seat_results[result] += np.count_nonzero(lead == result - DRAW)
            rivalries = layout.rivalry[pairings]
            lead[seated[:, 0] != layout.rivals[rivalries, 0]] *= -1
            self.results[rivalries, seating, rounds] = DRAW + lead

    def _add_forfeits(self, results: Results, pairing: int, first_round: int) -> None:
        lost = np.flatnonzero(results.culprits != NOBODY)
        round_, seating = np.divmod(lost, self._players)
        culprits = self._layout.seats[pairing, seating, results.culprits[lost]]
        np.add.at(self.forfeits, (culprits, results.endings[lost]), 1)
        self.forfeited[culprits, first_round + round_] = True

    def _compare_scores(self) -> None:
        """On each seed the higher score wins, and a forfeit ranks below any score."""
        merit = np.where(self.forfeited, -np.inf, self.score_sums)
        for index in range(0, len(self._layout.rivals), 256):
            first, second = self._layout.rivals[index : index + 256].T
            lead = _lead(merit[first], merit[second])
            played = (self.game_counts[first] > 0) & (self.game_counts[second] > 0)
            self.results[index : index + 256, 0] = (DRAW + lead) * played


class Layout:
    """A run's pairings as arrays, worked out once for all its windows."""

    def __init__(self, run: Run) -> None:
        self.index = {pairing: index for index, pairing in enumerate(run.pairings)}
        self.rivals = np.array(run.rivals, np.int64).reshape(-1, 2)
        pairings, turns = np.array(run.pairings), range(run.game.players)
        self.salts = np.array(
            [[text_key(*run.seated(pairing, turn)) for turn in turns] for pairing in run.pairings]
        )
        """(pairing, seating): sets apart equal games between different agents."""
        self.seats = np.stack([np.roll(pairings, -turn, axis=1) for turn in turns], axis=1)
        """(pairing, seating, seat): who sits there."""
        place = {frozenset(pair): index for index, pair in enumerate(run.rivals)}
        self.rivalry = np.array([place.get(frozenset(pairing), -1) for pairing in run.pairings])


def sheets(store: Store, run: Run, start: int = 0) -> Iterator[Sheet]:
    """Each window that has games, from the one that holds round `start`."""
    layout = Layout(run)
    for first in range(start - start % WINDOW, min(run.rounds, store.reach(run)), WINDOW):
        sheet = Sheet(run, range(first, min(first + WINDOW, run.rounds)), layout)
        sheet.fill(store.window(run, sheet.rounds))
        yield sheet


def _lead(scores: Array, rival_scores: Array) -> Array:
    """1, 0 or -1, even between infinities."""
    lead: Array = (scores > rival_scores).astype(np.int8) - (scores < rival_scores)
    return lead


def _groups(
    blocks: Iterable[tuple[Pairing, range, Results]],
) -> Iterator[tuple[range, dict[Pairing, Results]]]:
    """Many small blocks at a time, since NumPy's cost is mostly per call."""
    groups: dict[range, dict[Pairing, Results]] = {}
    games = 0
    for pairing, rounds, results in blocks:
        groups.setdefault(rounds, {})[pairing] = results
        games += len(results.fingerprints)
        if games >= _GAMES_AT_ONCE:
            yield from groups.items()
            groups, games = {}, 0
    yield from groups.items()
