"""How each agent behaved, apart from winning: its thinking time, forfeits and losses."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from arena.referee.records import ENDINGS, NOBODY
from arena.store.blocks import Block
from arena.store.run import Run

_MOST_FAILURES = 1000
_GAMES_LISTED = 20


@dataclass
class Failure:
    """Games forfeited for the same reason, in the same words."""

    reason: str
    detail: str
    count: int
    games: list[int]
    """The numbers of the first few, as `arena replay` takes them."""


class Conduct:
    """Totals by label over the blocks that it is given."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._seconds: dict[str, float] = defaultdict(float)
        self._moves: dict[str, int] = defaultdict(int)
        self._first_losses: dict[tuple[str, str], int] = {}
        self._failures: dict[str, dict[tuple[str, str], Failure]] = defaultdict(dict)

    def add(self, first: int, block: Block) -> None:
        """`first` is the number of the block's first game."""
        outcomes, seats = block.games.outcomes, len(block.pairing)
        for seating in range(seats):
            for seat, label in enumerate(self._run.seated(block.pairing, seating)):
                self._seconds[label] += float(outcomes["seconds"][seating::seats, seat].sum())
                self._moves[label] += int(outcomes["moves"][seating::seats, seat].sum())
        if seats == 2:
            self._note_losses(first, block)
        for index, detail in sorted(block.games.details.items()):
            culprit = self._run.seated(block.pairing, index)[outcomes["culprit"][index]]
            self._blame(culprit, ENDINGS[outcomes["ending"][index]], detail, first + index)

    def seconds_per_move(self, label: str) -> float | None:
        return self._seconds[label] / self._moves[label] if self._moves[label] else None

    def failures(self, label: str) -> list[Failure]:
        """The commonest first."""
        return sorted(self._failures[label].values(), key=lambda failure: -failure.count)

    def first_loss(self, label: str, opponent: str) -> int | None:
        """The number of the first game that it lost to `opponent` other than by forfeit."""
        return self._first_losses.get((label, opponent))

    def _note_losses(self, first: int, block: Block) -> None:
        outcomes = block.games.outcomes
        scores, seatings = outcomes["scores"], np.arange(len(outcomes)) % 2
        decided = (outcomes["culprit"] == NOBODY) & (scores[:, 0] != scores[:, 1])
        losers = scores.argmin(axis=1) ^ seatings  # As places in the pairing.
        labels = self._run.seated(block.pairing, 0)
        for place in range(2):
            if len(lost := np.flatnonzero(decided & (losers == place))):
                rivals = labels[place], labels[1 - place]
                self._first_losses.setdefault(rivals, first + int(lost[0]))

    def _blame(self, label: str, reason: str, detail: str, number: int) -> None:
        failures = self._failures[label]
        if (reason, detail) not in failures and len(failures) >= _MOST_FAILURES:
            detail = "(various others)"
        failure = failures.setdefault((reason, detail), Failure(reason, detail, 0, []))
        failure.count += 1
        if failure.count <= _GAMES_LISTED:
            failure.games.append(number)
