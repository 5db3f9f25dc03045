"""How each agent behaved, apart from winning: its thinking time and its forfeits."""

from collections import defaultdict
from dataclasses import dataclass

from arena.referee.records import ENDINGS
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
        self._failures: dict[str, dict[tuple[str, str], Failure]] = defaultdict(dict)

    def add(self, first: int, block: Block) -> None:
        """`first` is the number of the block's first game."""
        outcomes, seats = block.games.outcomes, len(block.pairing)
        for seating in range(seats):
            for seat, label in enumerate(self._run.seated(block.pairing, seating)):
                self._seconds[label] += float(outcomes["seconds"][seating::seats, seat].sum())
                self._moves[label] += int(outcomes["moves"][seating::seats, seat].sum())
        for index, detail in sorted(block.games.details.items()):
            culprit = self._run.seated(block.pairing, index)[outcomes["culprit"][index]]
            self._blame(culprit, ENDINGS[outcomes["ending"][index]], detail, first + index)

    def seconds_per_move(self, label: str) -> float | None:
        return self._seconds[label] / self._moves[label] if self._moves[label] else None

    def failures(self, label: str) -> list[Failure]:
        """The commonest first."""
        return sorted(self._failures[label].values(), key=lambda failure: -failure.count)

    def _blame(self, label: str, reason: str, detail: str, number: int) -> None:
        failures = self._failures[label]
        if (reason, detail) not in failures and len(failures) >= _MOST_FAILURES:
            detail = "(various others)"
        failure = failures.setdefault((reason, detail), Failure(reason, detail, 0, []))
        failure.count += 1
        if failure.count <= _GAMES_LISTED:
            failure.games.append(number)
