"""A block is one pairing's games over a range of rounds, stored as a single row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from arena.referee.records import Games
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
