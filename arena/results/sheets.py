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
        self.results = np.zeros((len(run.rivals), len(rounds), players), np.int8)
        """(P, R, games in a round): UNPLAYED, or LOSS, DRAW or WIN for the first rival."""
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
        layout, players = self._layout, self._players
        games = np.frombuffer(
            b"".join(block.games.outcomes.tobytes() for block in blocks), outcome_type(players)
        )
        sizes = [len(block.games) for block in blocks]
        pairing = np.repeat([layout.index[block.pairing] for block in blocks], sizes)
        starts = [(block.rounds.start - self.rounds.start) * players for block in blocks]
        place = np.arange(len(games)) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        round_, seating = np.divmod(place, players)
        seated = layout.seats[pairing, seating]  # (games, players)
        scores = np.ascontiguousarray(games["scores"])

        fingerprints = derive_keys(games["fingerprint"] ^ layout.salts[pairing], seating)
        self.game_fingerprints.append(fingerprints)
        np.add.at(self.round_fingerprints, round_, fingerprints)
        cells = (seated * len(self.rounds) + round_[:, None]).ravel()
        np.add.at(self.score_sums.reshape(-1), cells, scores.ravel())
        np.add.at(self.game_counts.reshape(-1), cells, 1)
        self.lowest, self.highest = min(self.lowest, scores.min()), max(self.highest, scores.max())

        lost = np.flatnonzero(games["culprit"] != NOBODY)
        culprits = seated[lost, games["culprit"][lost]]
        np.add.at(self.forfeits, (culprits, games["ending"][lost]), 1)
        self.forfeited[culprits, round_[lost]] = True
        for block in blocks:
            for name, values in block.games.stats.items():
                known = values[np.isfinite(values)]
                self.stats[name][:, block.pairing] += [[known.sum()], [len(known)]]

        if players == 2:
            lead = np.sign(scores[:, 0] - scores[:, 1]).astype(np.int8)
            self.first_seat_results += np.bincount(DRAW + lead, minlength=4)
            rivalry = layout.rivalry[pairing]
            first_rival_leads = np.where(seated[:, 0] == layout.rivals[rivalry, 0], lead, -lead)
            self.results[rivalry, round_, seating] = DRAW + first_rival_leads

    def _compare_scores(self) -> None:
        """On each seed the higher score wins, and a forfeit ranks below any score."""
        merit = np.where(self.forfeited, -np.inf, self.score_sums)
        for index in range(0, len(self._layout.rivals), 256):
            first, second = self._layout.rivals[index : index + 256].T
            lead = (merit[first] > merit[second]).astype(np.int8) - (merit[first] < merit[second])
            played = (self.game_counts[first] > 0) & (self.game_counts[second] > 0)
            self.results[index : index + 256, :, 0] = (DRAW + lead) * played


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


def _groups(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Many small blocks at a time, since NumPy's cost is mostly per call."""
    group, games = [], 0
    for block in blocks:
        group.append(block)
        games += len(block.games)
        if games >= _GAMES_AT_ONCE:
            yield group
            group, games = [], 0
    if group:
        yield group
