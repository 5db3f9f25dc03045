"""A block is one pairing's games over a range of rounds, stored as a single row."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.referee.records import Games, outcome_type
from arena.store.run import Pairing, Run

WINDOW = 4096
"""No block crosses a multiple of this many rounds, so a run can be read a window at a time."""


@dataclass(frozen=True)
class Block:
    pairing: Pairing
    rounds: range
    games: Games

    def within(self, rounds: range) -> "Block":
        kept = range(max(rounds.start, self.rounds.start), min(rounds.stop, self.rounds.stop))
        start = (kept.start - self.rounds.start) * len(self.pairing)
        games = self.games.part(start, start + len(kept) * len(self.pairing))
        return Block(self.pairing, kept, games)

    def lines(self, run: Run) -> Iterator[dict[str, Any]]:
        for index in range(len(self.games)):
            yield self.games.line(index, run.seated(self.pairing, index))


def gaps(wanted: range, stored: Iterable[range]) -> list[range]:
    """The parts of `wanted` that `stored`, in ascending order, does not cover."""
    missing, position = [], wanted.start
    for rounds in stored:
        missing.append(range(position, min(rounds.start, wanted.stop)))
        position = max(position, rounds.stop)
    return [gap for gap in (*missing, range(position, wanted.stop)) if gap]


def encode(games: Games) -> tuple[int, int, str, bytes, bytes]:
    """The columns from `checksum` to `actions`. Stats follow the outcomes, one name at a time."""
    notes = json.dumps({"stats": list(games.stats), "details": games.details})
    columns = [games.outcomes, *(values.astype("<f8") for values in games.stats.values())]
    outcomes = b"".join(column.tobytes() for column in columns)
    actions = games.actions.tobytes()
    return _checksum(notes, outcomes), zlib.crc32(actions), notes, outcomes, actions


def decode(
    run: Run,
    rounds: int,
    checksum: int,
    notes: str,
    outcomes: bytes,
    actions_checksum: int = 0,
    actions: bytes = b"",
) -> Games:
    """Raises `ValueError` for a damaged row. Without `actions`, the games have none."""
    if checksum != _checksum(notes, outcomes) or actions_checksum != zlib.crc32(actions):
        raise ValueError(f"a checksum in the run '{run.name}' is wrong")
    count = rounds * run.game.players
    fixed = np.frombuffer(outcomes, outcome_type(run.game.players), count)
    stats = np.frombuffer(outcomes, "<f8", offset=fixed.nbytes).reshape(-1, count)
    noted = json.loads(notes)
    return Games(
        fixed,
        run.opening_plies,
        np.frombuffer(actions, run.game.action_type),
        dict(zip(noted["stats"], stats, strict=True)),
        {int(index): text for index, text in noted["details"].items()},
    )


def _checksum(notes: str, outcomes: bytes) -> int:
    return zlib.crc32(outcomes, zlib.crc32(notes.encode()))
