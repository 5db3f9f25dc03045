"""A block is one group's games over a range of rounds. It is stored as a single row."""

import bisect
import itertools
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from arena.engine.forfeits import SeatForfeit
from arena.engine.records import ENDINGS, NOBODY, FinishedGames, outcome_type
from arena.engine.rules import Array
from arena.store.run import Group, Run

CHUNK = 4096
"""No block crosses a multiple of this many rounds, so a run can be read a chunk at a time."""
EVERY_ROUND = range(2**62)
_NO_FORFEITS = np.zeros((0, 3), np.int64)


@dataclass(frozen=True)
class Block:
    group: Group
    rounds: range
    games: FinishedGames

    def within(self, rounds: range) -> "Block":
        kept = _games_of(rounds, self.rounds, self.group)
        return Block(self.group, rounds, self.games.part(kept.start, kept.stop))

    def scores_by_member(self) -> Array:
        """(games, place in the group)"""
        size, scores = len(self.group), self.games.outcomes["scores"]
        seats = (np.arange(size) - np.arange(len(scores))[:, None]) % size
        return np.take_along_axis(scores, seats, axis=1)

    def first_wins(self) -> dict[tuple[int, int], int]:
        """By winner and loser, the index of the first such game in which nobody forfeited."""
        scores, sound = self.scores_by_member(), self.games.outcomes["culprit"] == NOBODY
        found: dict[tuple[int, int], int] = {}
        for (one, winner), (other, loser) in itertools.permutations(enumerate(self.group), 2):
            if winner != loser and (won := sound & (scores[:, one] > scores[:, other])).any():
                index = int(won.argmax())
                found[winner, loser] = min(index, found.get((winner, loser), index))
        return found

    def line(self, run: Run, index: int) -> dict[str, Any]:
        round_ = self.rounds[index // len(self.group)]
        return self.games.line(index, run.seated(self.group, index), round_)

    def lines(self, run: Run) -> Iterator[dict[str, Any]]:
        return (self.line(run, index) for index in range(len(self.games)))


class Placement(NamedTuple):
    """Where a stored block lies in its run."""

    first_number: int
    group: Group
    rounds: range
    """Those that count, of the rounds `stored`."""
    stored: range
    block: int
    results_checksum: int
    play_checksum: int

    @property
    def numbers(self) -> range:
        """Its games' numbers in `arena export`."""
        return range(self.first_number, self.first_number + len(self.rounds) * len(self.group))


@dataclass(frozen=True)
class Results:
    """How some games ended. Each array has an entry a game, in whatever type it was stored."""

    placements: list[Placement]
    """The blocks whose games these are, end to end."""
    fingerprints: Array
    endings: Array
    forfeits: Array
    """A row for each: its game, its seat, and an index into ENDINGS."""
    scores: list[Array]
    """By seat."""
    stats: dict[str, Array]
    """(games,) or (games, seats)"""


def overlaps(rounds: range, others: Sequence[range]) -> list[range]:
    """The parts of `rounds` that lie in `others`, which ascend and do not overlap."""
    if others and others[0].start <= rounds.start and rounds.stop <= others[0].stop:
        return [rounds]  # As always in a round robin.
    first = bisect.bisect_right(others, rounds.start, key=lambda each: each.stop)
    last = bisect.bisect_left(others, rounds.stop, key=lambda each: each.start)
    return [range(max(rounds.start, e.start), min(rounds.stop, e.stop)) for e in others[first:last]]


def gaps(wanted: range, stored: Iterable[range]) -> list[range]:
    """The parts of `wanted` that `stored`, in ascending order, does not cover."""
    missing, position = [], wanted.start
    for rounds in stored:
        missing.append(range(position, min(rounds.start, wanted.stop)))
        position = max(position, rounds.stop)
    return [gap for gap in (*missing, range(position, wanted.stop)) if gap]


def encode(games: FinishedGames) -> tuple[tuple[str, bytes, bytes, bytes], tuple[int, int]]:
    """A row's notes, results, play and actions; and checksums of the first two and the last two."""
    outcomes = games.outcomes
    # A stat of each seat has a column for each, under the same name.
    stats = [(name, each) for name, all_ in games.stats.items() for each in np.atleast_2d(all_.T)]
    result_types, results = pack(
        [
            *(outcomes[name] for name in ("fingerprint", "ending", "culprit")),
            *map(narrowed, [*outcomes["scores"].T, *(column for _, column in stats)]),
        ]
    )
    play_types, play = pack(
        [outcomes["seed"], *outcomes["seconds"].T, *map(narrowed, outcomes["moves"].T)]
    )
    types = {"results": result_types, "play": play_types}
    notes = json.dumps({**types, "stats": [name for name, _ in stats], **_forfeit_notes(games)})
    if games.actions.dtype == object:
        actions = zlib.compress(json.dumps([games.actions.tolist(), games.outputs]).encode())
    else:
        actions = games.actions.tobytes()
    return (notes, results, play, actions), (_crc(notes.encode(), results), _crc(play, actions))


def _forfeit_notes(games: FinishedGames) -> dict[str, Any]:
    """The columns hold one forfeit's seat and reason, so often only its detail is needed."""
    forfeits = games.forfeits.items()
    if games.outcomes["scores"].shape[1] > 2 or any(each[1:] for _, each in forfeits):
        return {"forfeits": {game: list(map(astuple, each)) for game, each in forfeits}}
    return {"details": {game: first.detail for game, (first,) in forfeits}}


def decode_results(blocks: Iterable[tuple[Placement, str, bytes]]) -> list[Results]:
    """From each block's notes and results. Raises `ValueError` for a damaged row."""
    # A large league has many tiny blocks, so those with the same layout are decoded as one.
    alike = defaultdict(list)
    for placement, notes, results in blocks:
        _check(notes.encode(), results, placement.results_checksum)
        rounds, stored = placement.rounds, placement.stored
        layout = notes, len(stored), len(rounds), rounds.start - stored.start
        alike[layout].append((placement, results))
    by_stats = defaultdict(list)
    for (notes, *_), members in alike.items():
        noted, (placements, packed) = json.loads(notes), zip(*members, strict=True)
        by_stats[tuple(noted["stats"])].append(_decode_alike(list(placements), noted, packed))
    return list(map(_joined, by_stats.values()))


def _decode_alike(placements: list[Placement], noted: Any, packed: Sequence[bytes]) -> Results:
    fingerprints, endings, culprits, *rest = _counted(placements[0], noted["results"], packed)
    seats = len(rest) - len(noted["stats"])
    (lost,) = (culprits != NOBODY).nonzero()
    forfeits = np.array([lost, culprits[lost], endings[lost]]).T if len(lost) else _NO_FORFEITS
    if listed := noted.get("forfeits"):
        kept = _counted_games(placements[0])
        rows = [
            (game, seat, ENDINGS.index(reason))
            for game in lost.tolist()
            for seat, reason, *_ in listed[str(kept[game % len(kept)])]
        ]
        forfeits = np.array(rows, np.int64).reshape(-1, 3)
    columns = defaultdict(list)
    for name, column in zip(noted["stats"], rest[seats:], strict=True):
        columns[name].append(column)
    stats = {name: np.array(each).T if each[1:] else each[0] for name, each in columns.items()}
    return Results(placements, fingerprints, endings, forfeits, rest[:seats], stats)


def _joined(parts: list[Results]) -> Results:
    if len(parts) == 1:
        return parts[0]
    firsts = itertools.accumulate((len(each.endings) for each in parts[:-1]), initial=0)
    return Results(
        [placement for each in parts for placement in each.placements],
        np.concatenate([each.fingerprints for each in parts]),
        np.concatenate([each.endings for each in parts]),
        np.concatenate(
            [e.forfeits + np.array([n, 0, 0]) for e, n in zip(parts, firsts, strict=True)]
        ),
        list(map(np.concatenate, zip(*(each.scores for each in parts), strict=True))),
        {name: np.concatenate([each.stats[name] for each in parts]) for name in parts[0].stats},
    )


def decode(
    run: Run, placement: Placement, notes: str, results: bytes, play: bytes, actions: bytes
) -> Block:
    """Raises `ValueError` for a damaged row."""
    _check(notes.encode(), results, placement.results_checksum)
    _check(play, actions, placement.play_checksum)
    whole, noted = placement._replace(rounds=placement.stored), json.loads(notes)
    ended = _decode_alike([whole], noted, [results])
    seats, forfeits = len(ended.scores), _read_forfeits(noted, ended)
    outcomes = np.empty(len(whole.numbers), outcome_type(seats))
    outcomes["seed"], *by_seat = _counted(whole, noted["play"], [play])
    outcomes["fingerprint"] = ended.fingerprints
    outcomes["ending"], outcomes["culprit"] = ended.endings, NOBODY
    outcomes["culprit"][list(forfeits)] = [each[0].seat for each in forfeits.values()]
    for seat in range(seats):
        outcomes["scores"][:, seat] = ended.scores[seat]
        outcomes["seconds"][:, seat], outcomes["moves"][:, seat] = by_seat[seat::seats]
    played, outputs = _read_actions(run, actions)
    games = FinishedGames(
        outcomes,
        run.opening_lengths(placement.stored).repeat(len(placement.group)),
        played,
        {name: values.astype(np.float64) for name, values in ended.stats.items()},
        forfeits,
        outputs,
    )
    return Block(placement.group, placement.stored, games).within(placement.rounds)


def _read_actions(run: Run, stored: bytes) -> tuple[Array, dict[int, str]]:
    if not run.game.action_type.hasobject:
        return np.frombuffer(stored, run.game.action_type), {}
    texts, outputs = json.loads(zlib.decompress(stored))
    return np.array(texts, object), {int(game): text for game, text in outputs.items()}


def _read_forfeits(noted: Any, ended: Results) -> dict[int, list[SeatForfeit]]:
    if "forfeits" in noted:
        listed = noted["forfeits"].items()
        return {int(game): [SeatForfeit(*fields) for fields in each] for game, each in listed}
    return {
        game: [SeatForfeit(seat, ENDINGS[ending], noted["details"].get(str(game), ""))]
        for game, seat, ending in ended.forfeits.tolist()
    }


def _counted(placement: Placement, types: list[str], packed: Sequence[bytes]) -> list[Array]:
    """Each column's entries for the games that count, in blocks that are laid out as this one."""
    length, kept = len(placement.stored) * len(placement.group), _counted_games(placement)
    layout = np.dtype([("", name, (length,)) for name in types])
    if length < 1 or set(map(len, packed)) != {layout.itemsize}:
        raise ValueError("a block does not hold the games that it claims to")
    blocks = np.frombuffer(b"".join(packed), layout)
    return [blocks[name][:, kept.start : kept.stop].ravel() for name in layout.names or ()]


def _counted_games(placement: Placement) -> range:
    return _games_of(placement.rounds, placement.stored, placement.group)


def _games_of(rounds: range, among: range, group: Group) -> range:
    return range(
        (rounds.start - among.start) * len(group), (rounds.stop - among.start) * len(group)
    )


def _check(first: bytes, second: bytes, checksum: int) -> None:
    if _crc(first, second) != checksum:
        raise ValueError("a checksum is wrong")


def _crc(first: bytes, second: bytes) -> int:
    return zlib.crc32(second, zlib.crc32(first))


def narrowed(column: Array) -> Array:
    """As int8 or int16, if one of those holds every value exactly."""
    column = np.ascontiguousarray(column)
    with np.errstate(invalid="ignore"):
        for narrow in "<i1", "<i2":
            if ((candidate := column.astype(narrow)) == column).all():
                return candidate
    return column


def pack(columns: Iterable[Array]) -> tuple[list[str], bytes]:
    """Each column's type, and the bytes of them all."""
    stored = [np.ascontiguousarray(each, each.dtype.newbyteorder("<")) for each in columns]
    return [each.dtype.str for each in stored], b"".join(each.data for each in stored)
