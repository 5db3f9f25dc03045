"""One agent's part in a run: its results, thinking time, forfeits and log."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from arena.results.formats import records_by_rival, standings_note, standings_table
from arena.results.mistakes import MistakeCount, MistakeTotals
from arena.results.result import Result, summarise
from arena.results.standings import Standing
from arena.store.blocks import Block
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import printable
from arena.text import Table, one_line, table_text

_MOST_FAILURES = 1000
_GAMES_LISTED = 20
_FAILURES_PRINTED = 10


@dataclass
class Failure:
    """Games forfeited for the same reason, in the same words."""

    reason: str
    detail: str
    count: int
    games: list[int]
    """The numbers of the first few, as `arena replay` takes them."""


class AgentTotals:
    """Totals by label over the blocks that it is given."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._seconds: dict[str, float] = defaultdict(float)
        self._moves: dict[str, int] = defaultdict(int)
        self.first_wins: dict[tuple[int, int], int] = {}
        """By the indices of winner and loser, the number of the first game with no forfeit."""
        self._failures: dict[str, dict[tuple[str, str], Failure]] = defaultdict(dict)

    def add(self, first: int, block: Block) -> None:
        """`first` is the number of the block's first game."""
        seconds, moves = block.games.outcomes["seconds"], block.games.own_moves
        size = len(block.group)
        for rotation in range(size):
            seated = self._run.seated(block.group, rotation)
            for seat in range(self._run.game.players):
                self._seconds[seated[seat % size]] += float(seconds[rotation::size, seat].sum())
                self._moves[seated[seat % size]] += int(moves[rotation::size, seat].sum())
        for rivals, index in block.first_wins().items():
            self.first_wins.setdefault(rivals, first + index)
        for index, forfeits in sorted(block.games.forfeits.items()):
            seated = self._run.seated(block.group, index)
            for label, forfeit in {seated[f.seat % size]: f for f in reversed(forfeits)}.items():
                self._blame(label, forfeit.reason, forfeit.detail, first + index)

    def seconds_per_move(self, label: str) -> float | None:
        return self._seconds[label] / self._moves[label] if self._moves[label] else None

    def failures(self, label: str) -> list[Failure]:
        """The commonest first."""
        return sorted(self._failures[label].values(), key=lambda failure: -failure.count)

    def first_loss(self, label: str, opponent: str) -> int | None:
        """The number of the first game that it lost to `opponent` other than by forfeit."""
        labels = self._run.labels
        return self.first_wins.get((labels.index(opponent), labels.index(label)))

    def _blame(self, label: str, reason: str, detail: str, number: int) -> None:
        failures = self._failures[label]
        if (reason, detail) not in failures and len(failures) >= _MOST_FAILURES:
            detail = "(various others)"
        failure = failures.setdefault((reason, detail), Failure(reason, detail, 0, []))
        failure.count += 1
        if failure.count <= _GAMES_LISTED:
            failure.games.append(number)


@dataclass(frozen=True)
class Versus:
    opponent: str
    wins: int
    draws: int
    losses: int
    first_loss: int | None
    """A game to replay. None with one player, or if it lost none in play."""


@dataclass(frozen=True, repr=False)
class AgentResult:
    run: str
    agent: str
    spec: str
    rank: int
    standing: Standing
    seconds_per_move: float | None
    opponents: list[Versus]
    failures: list[Failure]
    """The commonest first."""
    mistakes: MistakeCount | None
    """None until some of its games have been analysed."""
    log: str
    _result: Result

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {name: value for name, value in asdict(self).items() if name != "_result"}

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        source = f" ({self.spec})" if self.spec != self.agent else ""
        pace = self.seconds_per_move
        thinking = "" if pace is None else f", {pace * 1000:,.2f} ms a move"
        yield one_line(f"{self.agent}{source} in {self.run}{thinking}")
        table = standings_table(self._result)
        note = standings_note(self._result, [self.standing])
        yield table_text(replace(table, rows=[table.rows[self.rank - 1]], note=note))
        if self.opponents:
            yield table_text(self._opponents_table())
        if self.mistakes:
            yield str(self.mistakes)
        for failure in self.failures[:_FAILURES_PRINTED]:
            numbers = ", ".join(map(str, failure.games[:5])) + (", ..." * (failure.count > 5))
            games = (
                f"game {numbers}" if failure.count == 1 else f"{failure.count:,} games ({numbers})"
            )
            yield f"Forfeited {games}: {failure.reason}\n{_indented(failure.detail)}"
        if rest := self.failures[_FAILURES_PRINTED:]:
            yield f"--json lists {len(rest):,} more kinds of forfeit."
        yield f"Log\n{_indented(self.log)}" if self.log else "It printed nothing."

    def _opponents_table(self) -> Table:
        heads = ["Against", "Won", "Drawn", "Lost"]
        if any(each.first_loss is not None for each in self.opponents):
            heads.append("First game lost")
        cells = [astuple(each)[: len(heads)] for each in self.opponents]
        return Table(heads, [["" if cell is None else str(cell) for cell in row] for row in cells])


def _indented(text: str) -> str:
    return textwrap.indent(printable(text.replace("\r\n", "\n").rstrip()), "  ")


def agent_result(store: Store, run: Run, label: str) -> AgentResult:
    entrant = run.entrant(label)
    result = summarise(store, run)
    ranking = [standing.agent for standing in result.standings]
    records = records_by_rival(result)
    agent_totals, mistake_totals = AgentTotals(run), MistakeTotals(run, store.solved_games(run))
    for first, block in store.numbered_blocks(run, label):
        agent_totals.add(first, block)
        mistake_totals.add(block)
    return AgentResult(
        run=run.name,
        agent=label,
        spec=entrant.spec,
        rank=ranking.index(label) + 1,
        standing=result.standings[ranking.index(label)],
        seconds_per_move=agent_totals.seconds_per_move(label),
        opponents=[
            Versus(
                rival,
                **vars(records[label, rival]),
                first_loss=agent_totals.first_loss(label, rival),
            )
            for rival in ranking
            if (label, rival) in records
        ],
        failures=agent_totals.failures(label),
        mistakes=mistake_totals.count(label),
        log=store.logs(run)[label],
        _result=result,
    )
