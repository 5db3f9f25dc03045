"""Reads a run as dense arrays, a chunk of rounds at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.records import ENDINGS, FINGERPRINT_RANGE, LIMIT
from arena.engine.rules import Array
from arena.store.blocks import CHUNK, Results
from arena.store.run import Group, Run
from arena.store.runs import Store

UNPLAYED, LOSS, DRAW, WIN = range(4)
_GAMES_AT_ONCE = 100_000


class Chunk:
    """With A agents, P pairs of rivals and R rounds."""

    def __init__(self, run: Run, rounds: range, layout: "Layout") -> None:
        agents, players = len(run.entrants), run.game.players
        self.rounds = rounds
        self._layout = layout
        self._players, self._chance = players, run.game.chance
        self.results = np.zeros((len(run.rivals), players, len(rounds)), np.int8)
        """(P, games in a round, R): UNPLAYED, or LOSS, DRAW or WIN for the first rival."""
        self.score_sums = np.zeros((agents, len(rounds)))
        self.game_counts = np.zeros((agents, len(rounds)), np.int64)
        self.forfeited, self.walkovers = np.zeros((2, agents, len(rounds)), np.int16)
        """(A, R): the games that each forfeited, and those that its only rival did."""
        self.round_fingerprints = np.zeros(len(rounds), np.int64)
        self.game_fingerprints: list[Array] = []
        self.first_seat_results = np.zeros(4, np.int64)
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.cut_short = 0
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        """The sum and the count of each stat over each agent's games."""
        self.lowest, self.highest = np.inf, -np.inf

    def fill(self, blocks: Iterable[tuple[Group, range, Results]]) -> None:
        for rounds, alike in _by_rounds(blocks):
            self._add(rounds, alike)
        self.round_fingerprints &= FINGERPRINT_RANGE - 1
        if self._chance:
            self._set_repeats_apart()
        if self._players == 1:
            self._compare_scores()

    def _set_repeats_apart(self) -> None:
        """Equal moves under different deals are not a repeat, so each gets its own fingerprint."""
        fingerprints = self.round_fingerprints
        apart = derive_keys(fingerprints, np.arange(self.rounds.start, self.rounds.stop))
        if self.rounds.start == 0:  # A run with no equal rounds keeps its intervals to the digit.
            _, firsts = np.unique(fingerprints, return_index=True)
            apart[firsts] = fingerprints[firsts]
        self.round_fingerprints = apart

    def _add(self, rounds: range, blocks: dict[Group, Results]) -> None:
        """Take B blocks that cover the same R rounds."""
        span = slice(rounds.start - self.rounds.start, rounds.stop - self.rounds.start)
        groups = np.array([self._layout.index[group] for group in blocks])
        # Both are (B, R, rotations), the scores for each seat.
        shape = len(blocks), len(rounds), self._players
        fingerprints = np.array([each.fingerprints for each in blocks.values()]).reshape(shape)
        scores = np.array([each.scores for each in blocks.values()]).swapaxes(0, 1)
        scores = scores.reshape(self._players, *shape)
        self.lowest = min(self.lowest, float(scores.min()))
        self.highest = max(self.highest, float(scores.max()))
        for rotation in range(self._players):
            # Mixed, or the bits of equal games would cancel in their round's sum.
            salts = self._layout.salts[groups, rotation, None]
            salted = derive_keys(fingerprints[..., rotation] ^ salts, 0)
            self.game_fingerprints.append(salted)
            self.round_fingerprints[span] += salted.sum(axis=0)
            self._add_scores(scores[..., rotation].copy(), groups, span, rotation)
        for index, (group, results) in zip(groups, blocks.items(), strict=True):
            self.cut_short += int(np.count_nonzero(results.endings == LIMIT))
            if len(results.forfeits):
                self._add_forfeits(results, index, span.start)
            for name, values in results.stats.items():
                known = values[np.isfinite(values)]
                self.stats[name][:, group] += [[known.sum()], [len(known)]]

    def _add_scores(self, scores: Array, groups: Array, rounds: slice, rotation: int) -> None:
        """`scores` is (seats, B, R)."""
        layout = self._layout
        seated = layout.seats[groups, rotation]  # (B, seats)
        for agents, rows in zip(seated.T.tolist(), scores, strict=True):
            for agent, row in zip(agents, rows, strict=True):
                self.score_sums[agent, rounds] += row
                self.game_counts[agent, rounds] += 1
        if self._players == 2:
            lead = _lead(*scores)
            for result in LOSS, DRAW, WIN:
                self.first_seat_results[result] += np.count_nonzero(lead == result - DRAW)
            rivalries = layout.rivalry[groups]
            lead[seated[:, 0] != layout.rivals[rivalries, 0]] *= -1
            self.results[rivalries, rotation, rounds] = DRAW + lead

    def _add_forfeits(self, results: Results, group: int, first_round: int) -> None:
        lost, seats, endings = results.forfeits.T
        round_, rotation = np.divmod(lost, self._players)
        culprits = self._layout.seats[group, rotation, seats]
        np.add.at(self.forfeits, (culprits, endings), 1)
        np.add.at(self.forfeited, (culprits, first_round + round_), 1)
        if self._players == 2:
            rivals = self._layout.seats[group, rotation, 1 - seats]
            np.add.at(self.walkovers, (rivals, first_round + round_), 1)

    def _compare_scores(self) -> None:
        """On each seed the higher score wins, and a forfeit ranks below any score."""
        merit = np.where(self.forfeited, -np.inf, self.score_sums)
        for index in range(0, len(self._layout.rivals), 256):
            first, second = self._layout.rivals[index : index + 256].T
            lead = _lead(merit[first], merit[second])
            played = (self.game_counts[first] > 0) & (self.game_counts[second] > 0)
            self.results[index : index + 256, 0] = (DRAW + lead) * played


class Layout:
    """A run's groups as arrays, worked out once for all its chunks."""

    def __init__(self, run: Run) -> None:
        self.index = {group: index for index, group in enumerate(run.plan)}
        self.rivals = np.array(run.rivals, np.int64).reshape(-1, 2)
        groups, rotations = np.array(list(run.plan)), range(run.game.players)
        self.salts = np.array(
            [
                [text_key(*run.seated(group, rotation)) for rotation in rotations]
                for group in run.plan
            ]
        )
        """(group, rotation): sets apart equal games between different agents."""
        self.seats = np.stack(
            [np.roll(groups, -rotation, axis=1) for rotation in rotations], axis=1
        )
        """(group, rotation, seat): who sits there."""
        place = {frozenset(pair): index for index, pair in enumerate(run.rivals)}
        self.rivalry = np.array([place.get(frozenset(group), -1) for group in run.plan])


def chunks(store: Store, run: Run, start: int = 0) -> Iterator[Chunk]:
    """Each chunk that has games, from the one that holds round `start`."""
    layout, by_chunk = Layout(run), defaultdict(list)
    for placement in store.placements(run):
        by_chunk[placement.rounds.start // CHUNK * CHUNK].append(placement)
    for first in sorted(first for first in by_chunk if first + CHUNK > start):
        chunk = Chunk(run, range(first, min(first + CHUNK, run.round_count)), layout)
        chunk.fill((each.group, each.rounds, store.results(run, each)) for each in by_chunk[first])
        yield chunk


def _lead(scores: Array, rival_scores: Array) -> Array:
    """1, 0 or -1, even between infinities."""
    lead: Array = (scores > rival_scores).astype(np.int8) - (scores < rival_scores)
    return lead


def _by_rounds(
    blocks: Iterable[tuple[Group, range, Results]],
) -> Iterator[tuple[range, dict[Group, Results]]]:
    """Many small blocks at a time, since NumPy's cost is mostly per call."""
    alike: dict[range, dict[Group, Results]] = {}
    games = 0
    for group, rounds, results in blocks:
        alike.setdefault(rounds, {})[group] = results
        games += len(results.fingerprints)
        if games >= _GAMES_AT_ONCE:
            yield from alike.items()
            alike, games = {}, 0
    yield from alike.items()
