"""A window of stored rounds as dense arrays, which is how every statistic reads them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.rules import Array
from arena.referee.records import ENDINGS, NOBODY, outcome_type
from arena.store.blocks import WINDOW, Block
from arena.store.run import Run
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

    def fill(self, blocks: Iterable[Block]) -> None:
        for group in _groups(blocks):
            self._add(group)
        self.round_fingerprints = derive_keys(self.round_fingerprints, 0)
        if self._players == 1:
            self._compare_scores()

    def _add(self, blocks: list[Block]) -> None:
        """Take B blocks that cover the same rounds."""
        start = blocks[0].rounds.start - self.rounds.start
        rounds = slice(start, start + len(blocks[0].rounds))
        # Joining bytes is many times quicker than `np.stack` on records.
        joined = b"".join(block.games.outcomes.view(np.uint8).data for block in blocks)
        games = np.frombuffer(joined, outcome_type(self._players))
        pairings = np.array([self._layout.index[block.pairing] for block in blocks])
        for seating in range(self._players):
            seated = games[seating :: self._players].reshape(len(blocks), -1)
            self._add_seating(seated, pairings, rounds, seating)
        for block in blocks:
            for name, values in block.games.stats.items():
                known = values[np.isfinite(values)]
                self.stats[name][:, block.pairing] += [[known.sum()], [len(known)]]

    def _add_seating(self, games: Array, pairings: Array, rounds: slice, seating: int) -> None:
        """`games` has a row for each of `pairings`, and a column for each of `rounds`."""
        layout = self._layout
        seated = layout.seats[pairings, seating]  # (B, players)
        scores = np.moveaxis(games["scores"], 2, 0).copy()  # (players, B, rounds)
        fingerprints = derive_keys(games["fingerprint"] ^ layout.salts[pairings, None], seating)
        self.game_fingerprints.append(fingerprints)
        self.round_fingerprints[rounds] += fingerprints.sum(axis=0)
        self.lowest, self.highest = min(self.lowest, scores.min()), max(self.highest, scores.max())
        for agents, rows in zip(seated.T.tolist(), scores, strict=True):
            for agent, row in zip(agents, rows, strict=True):
                self.score_sums[agent, rounds] += row
                self.game_counts[agent, rounds] += 1

        if (games["culprit"] != NOBODY).any():
            block, round_ = lost = np.nonzero(games["culprit"] != NOBODY)
            culprits = seated[block, games["culprit"][lost]]
            np.add.at(self.forfeits, (culprits, games["ending"][lost]), 1)
            self.forfeited[culprits, rounds.start + round_] = True

        if self._players == 2:
            lead = _lead(*scores)
            for result in LOSS, DRAW, WIN:
                self.first_seat_results[result] += np.count_nonzero(lead == result - DRAW)
            rivalries = layout.rivalry[pairings]
            lead[seated[:, 0] != layout.rivals[rivalries, 0]] *= -1
            self.results[rivalries, seating, rounds] = DRAW + lead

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
        self.salts = np.array([text_key(*run.seated(pairing, 0)) for pairing in run.pairings])
        pairings = np.array(run.pairings)
        turns = range(run.game.players)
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


def _groups(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Many small blocks at a time, since NumPy's cost is mostly per call."""
    groups, games = defaultdict(list), 0
    for block in blocks:
        groups[block.rounds].append(block)
        games += len(block.games)
        if games >= _GAMES_AT_ONCE:
            yield from groups.values()
            groups, games = defaultdict(list), 0
    yield from groups.values()
