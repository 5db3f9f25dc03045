"""Reads a run as arrays, a chunk of rounds at a time."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from arena.engine.chance import derive_keys, text_keys
from arena.engine.records import ENDINGS, FINGERPRINT_RANGE, LIMIT
from arena.engine.rules import Array
from arena.results.stats.clusters import RoundPoints
from arena.results.where import Where
from arena.store.blocks import CHUNK, Placement, Results
from arena.store.run import Run
from arena.store.runs import Store

_GAMES_AT_ONCE, _BLOCKS_AT_ONCE = 100_000, 10_000
_PAIRS_AT_ONCE = 256


class Comparisons(NamedTuple):
    """Results for the first of each pair of rivals, in some rounds. The arrays broadcast."""

    pairs: Array
    rounds: Array
    wins: Array
    losses: Array
    games: Array

    def points(self) -> RoundPoints:
        points = (self.games + self.wins - self.losses) / 2
        return RoundPoints(self.pairs, self.rounds, points, self.games)


class Chunk:
    """Totals for a range of rounds. Shapes count A agents, R rounds and K members a group."""

    def __init__(self, run: Run, rounds: range, layout: "Layout", where: Where | None) -> None:
        agents, size = len(run.entrants), run.game.group_size
        self.rounds, self._where = rounds, where
        self._layout, self._size, self._can_repeat = layout, size, run.rounds_can_repeat
        self._comparisons: list[Comparisons] = []
        self.score_sums, self.unscored_sums = np.zeros((2, agents, len(rounds)))
        """(A, R): over its seats; and over those that it forfeited, or won by a walkover."""
        self.seat_counts = np.zeros((agents, len(rounds)), np.int64)
        self.forfeited, self.walkovers = np.zeros((2, agents, len(rounds)), np.int16)
        """(A, R): the seats in which it forfeited, and the games in which its only rival did."""
        self.round_fingerprints = np.zeros(len(rounds), np.int64)
        self.game_fingerprints: list[Array] = []
        self.games, self.first_places, self.place_sums = np.zeros((3, agents))
        self.by_seat = np.zeros((size, 3), np.int64)  # Wins, draws, losses.
        self.forfeits = np.zeros((agents, len(ENDINGS)), np.int64)
        self.cut_short = 0
        self.stats: dict[str, Array] = defaultdict(lambda: np.zeros((2, agents)))
        """The sum and the count of each stat over each agent's games."""
        self.lowest, self.highest = np.inf, -np.inf

    def fill(self, batches: Iterable[Results]) -> None:
        for results in batches:
            self._add(results)
        self.round_fingerprints &= FINGERPRINT_RANGE - 1
        if not self._can_repeat:
            self._set_repeats_apart()

    def comparisons(self) -> Iterable[Comparisons]:
        return self._comparisons if self._size > 1 else self._compare_episodes()

    def points_of(self, agent: int) -> Array:
        """(R,): the share of the points that it took in each round, or 0."""
        points, games = np.zeros((2, len(self.rounds)))
        for each in self.comparisons():
            pairs, rounds, won, played = np.broadcast_arrays(*each.points())
            for side, taken in enumerate((won, played - won)):
                own = self._layout.rivals[pairs, side] == agent
                points += np.bincount(rounds[own], taken[own], len(points))
                games += np.bincount(rounds[own], played[own], len(games))
        return points / np.maximum(games, 1)

    def _set_repeats_apart(self) -> None:
        """Equal moves under different deals are not a repeat, so each gets its own fingerprint."""
        fingerprints = self.round_fingerprints
        apart = derive_keys(fingerprints, np.arange(self.rounds.start, self.rounds.stop))
        if self.rounds.start == 0:  # Only repeats change, so stored runs keep their intervals.
            _, firsts = np.unique(fingerprints, return_index=True)
            apart[firsts] = fingerprints[firsts]
        self.round_fingerprints = apart

    def _add(self, results: Results) -> None:
        """Its blocks hold U rounds in all, counting a round once for each group that plays it."""
        layout, size, blocks = self._layout, self._size, results.placements
        lengths = np.array([len(each.rounds) for each in blocks])
        firsts = np.cumsum(lengths) - lengths  # Each block's first round among the U.
        groups = np.repeat([layout.index[each.group] for each in blocks], lengths)
        starts = np.array([each.rounds.start for each in blocks]) - self.rounds.start
        rounds = np.arange(len(groups)) + np.repeat(starts - firsts, lengths)

        kept = self._where.holds(results) if self._where else np.ones(len(rounds) * size, np.bool_)
        counted = kept.reshape(-1, size).T.copy()  # (rotations, U)

        fingerprints = results.fingerprints.reshape(-1, size)
        for rotation, salts in enumerate(layout.salts):
            # Mixed, or the bits of equal games would cancel in their round's sum.
            salted = derive_keys(fingerprints[:, rotation] ^ salts[groups], 0)
            self.game_fingerprints.append(salted[counted[rotation]] if self._where else salted)
            np.add.at(self.round_fingerprints, rounds, salted * counted[rotation])

        members = layout.members.take(groups, axis=1)  # (K, U)
        scores = _scores_by_member(results.scores, size)
        seen = scores[:, counted] if self._where else scores
        if seen.size:
            self.lowest = min(self.lowest, float(seen.min()))
            self.highest = max(self.highest, float(seen.max()))
        scores *= counted  # A game that is left out is then level, and so nobody's win or loss.
        cells, games = members * len(self.rounds) + rounds, counted.sum(axis=0)
        sums = scores.sum(axis=1, dtype=np.float64)
        np.add.at(self.score_sums.reshape(-1), cells.ravel(), sums.ravel())
        np.add.at(self.seat_counts.reshape(-1), cells.ravel(), np.tile(games, size))
        self._compare_seats(scores, members, rounds, counted)
        if size > 2:
            self._add_places(scores, members, counted)
        self.games += self._by_agent(games, members, firsts)
        self.cut_short += int(np.count_nonzero((results.endings == LIMIT) & kept))
        if len(forfeits := results.forfeits[kept[results.forfeits[:, 0]]]):
            self._add_forfeits(np.array(results.scores), members, rounds, *forfeits.T)
        for name, values in results.stats.items():
            self.stats[name] += self._stat_totals(values, kept, members, firsts)

    def _by_agent(self, values: Array, members: Array, firsts: Array) -> Array:
        """Sums `values`, which are a block's from each of `firsts`, once for each agent in it."""
        by_block, in_block = np.add.reduceat(values, firsts, dtype=np.float64), members[:, firsts]
        totals = np.zeros(len(self.games))
        for place, agents in enumerate(in_block):
            is_first_place = (in_block[:place] != agents).all(axis=0)
            totals += np.bincount(agents, by_block * is_first_place, len(totals))
        return totals

    def _compare_seats(self, scores: Array, members: Array, rounds: Array, counted: Array) -> None:
        """Every two seats are compared, unless one agent has both."""
        size, rotations = self._size, np.arange(self._size)
        for one, other in itertools.combinations(range(size), 2):
            distinct = members[one] != members[other]
            kept = slice(None) if distinct.all() else distinct
            first, second = members[one, kept], members[other, kept]
            higher, lower = scores[one] > scores[other], scores[one] < scores[other]
            outcomes = higher[:, kept], lower[:, kept], counted[:, kept]  # (rotations, U)
            won, lost, played = np.array([list(map(np.count_nonzero, each)) for each in outcomes])
            record = np.array([won, played - won - lost, lost]).T
            self.by_seat[(one - rotations) % size] += record
            self.by_seat[(other - rotations) % size] += record[:, ::-1]
            ahead, behind, games = (each.sum(axis=0, dtype=np.int8) for each in outcomes)
            wins, losses = np.where(first < second, (ahead, behind), (behind, ahead))
            pairs, places = self._layout.pair[first, second], rounds[kept].astype(np.int16)
            self._comparisons.append(Comparisons(pairs, places, wins, losses, games))

    def _add_places(self, scores: Array, members: Array, counted: Array) -> None:
        """Equal scores share their places. A first place is a game in which no rival is level."""
        for member, agents in enumerate(members):
            own = (members == agents)[:, None]
            places = ((scores > scores[member]).sum(0) + (scores >= scores[member]).sum(0) + 1) / 2
            first = np.where(own, scores, -np.inf).max(0) > np.where(own, -np.inf, scores).max(0)
            firsts = first.sum(axis=0) * ~own[:member, 0].any(axis=0)
            self.place_sums += np.bincount(agents, (places * counted).sum(axis=0), len(self.games))
            self.first_places += np.bincount(agents, firsts, len(self.games))

    def _stat_totals(
        self, values: Array, kept: Array, members: Array, firsts: Array
    ) -> list[Array]:
        """Each agent's sum and count, of a stat of the whole game or of each seat."""
        known = (np.isfinite(values).T & kept).T
        if values.ndim == 1:
            by_game = np.where(known, values, 0), known
            by_round = (each.reshape(-1, self._size).sum(axis=1) for each in by_game)
            return [self._by_agent(each, members, firsts) for each in by_round]
        owners = _seated(members, *known.nonzero())
        return [np.bincount(owners, weights, len(self.games)) for weights in (values[known], None)]

    def _add_forfeits(
        self,
        scores: Array,
        members: Array,
        rounds: Array,
        games: Array,
        seats: Array,
        endings: Array,
    ) -> None:
        culprits, rounds = _seated(members, games, seats), rounds[games // self._size]
        np.add.at(self.forfeited, (culprits, rounds), 1)
        np.add.at(self.unscored_sums, (culprits, rounds), scores[seats, games])
        _, once = np.unique(games * len(self.games) + culprits, return_index=True)
        np.add.at(self.forfeits, (culprits[once], endings[once]), 1)
        if self._size == 2:
            alone = np.bincount(games)[games] == 1
            games, seats, rounds = games[alone], 1 - seats[alone], rounds[alone]
            rivals = _seated(members, games, seats)
            np.add.at(self.walkovers, (rivals, rounds), 1)
            np.add.at(self.unscored_sums, (rivals, rounds), scores[seats, games])

    def _compare_episodes(self) -> Iterator[Comparisons]:
        """On each seed the higher score wins, and a forfeit ranks below any score."""
        merit, played = np.where(self.forfeited, -np.inf, self.score_sums), self.seat_counts > 0
        rivals, rounds = self._layout.rivals, np.arange(len(self.rounds))
        for start in range(0, len(rivals), _PAIRS_AT_ONCE):
            pairs = np.arange(start, min(start + _PAIRS_AT_ONCE, len(rivals)))
            first, second = rivals[pairs].T
            both = played[first] & played[second]
            wins, losses = merit[first] > merit[second], merit[first] < merit[second]
            counts = (each.astype(np.int8) for each in (wins & both, losses & both, both))
            yield Comparisons(pairs[:, None], rounds, *counts)


class Layout:
    """A run's groups as arrays, worked out once for all its chunks."""

    def __init__(self, run: Run) -> None:
        size = run.game.group_size
        self.index = {group: index for index, group in enumerate(run.plan)}
        self.members = np.array(list(run.plan), np.int64).reshape(-1, size).T.copy()
        """(place in the group, group)"""
        labels = np.array(run.labels, object)[self.members].tolist()
        rotations = (labels[first:] + labels[:first] for first in range(size))
        self.salts = np.array([text_keys(zip(*seats, strict=True)) for seats in rotations])
        """(rotation, group): sets apart equal games between different agents."""
        self.rivals = np.array(run.rivals, np.int64).reshape(-1, 2)
        self.pair = np.zeros((len(run.entrants),) * 2, np.int32)
        """The place in `rivals` of any two agents who meet."""
        first, second = self.rivals.T
        self.pair[first, second] = self.pair[second, first] = np.arange(len(self.rivals))


def chunks(store: Store, run: Run, start: int = 0, where: Where | None = None) -> Iterator[Chunk]:
    """Each chunk that has games, from the one that holds round `start`."""
    layout, by_chunk = Layout(run), defaultdict(list)
    for placement in store.placements(run):
        by_chunk[placement.rounds.start // CHUNK * CHUNK].append(placement)
    for first in sorted(first for first in by_chunk if first + CHUNK > start):
        chunk = Chunk(run, range(first, min(first + CHUNK, run.round_count)), layout, where)
        chunk.fill(
            each for batch in _batches(by_chunk[first]) for each in store.results(run, batch)
        )
        yield chunk


def _seated(members: Array, games: Array, seats: Array) -> Array:
    """The agents in these seats of these games."""
    return members[(seats + games) % len(members), games // len(members)]


def _scores_by_member(seats: list[Array], size: int) -> Array:
    """(place in the group, rotation, U). A team's score is its first seat's."""
    return np.array(
        [
            [seats[(member - rotation) % size][rotation::size] for rotation in range(size)]
            for member in range(size)
        ]
    )


def _batches(placements: list[Placement]) -> Iterator[list[Placement]]:
    """Many small blocks at a time, since the cost of SQLite and of NumPy is mostly per call."""
    start = games = 0
    for stop, placement in enumerate(placements, 1):
        games += len(placement.rounds) * len(placement.group)
        if games >= _GAMES_AT_ONCE or stop in (start + _BLOCKS_AT_ONCE, len(placements)):
            yield placements[start:stop]
            start, games = stop, 0
