"""One agent's part in a run: its results, its failures and its log."""

import textwrap
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from arena.results import tables
from arena.results.conduct import Conduct, Failure
from arena.results.grid import Grid, grid_text, one_line
from arena.results.result import Result, Standing
from arena.results.summary import summarise
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import printable

_FAILURES_PRINTED = 10


@dataclass(frozen=True)
class Versus:
    opponent: str
    wins: int
    draws: int
    losses: int
    first_loss: int | None
    """A game to replay. None with one player, or if it lost none in play."""


@dataclass(frozen=True, repr=False)
class Dossier:
    run: str
    agent: str
    spec: str
    rank: int
    standing: Standing
    seconds_per_move: float | None
    opponents: list[Versus]
    failures: list[Failure]
    """The commonest first."""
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
        table = tables.standings(self._result)
        note = table.note if self.standing.clear_of_next is False else ""
        yield grid_text(replace(table, rows=[table.rows[self.rank - 1]], note=note))
        if self.opponents:
            yield grid_text(self._opponents_grid())
        for failure in self.failures[:_FAILURES_PRINTED]:
            numbers = ", ".join(map(str, failure.games[:5])) + (", ..." * (failure.count > 5))
            games = (
                f"game {numbers}" if failure.count == 1 else f"{failure.count:,} games ({numbers})"
            )
            yield f"Forfeited {games}: {failure.reason}\n{_indented(failure.detail)}"
        if rest := self.failures[_FAILURES_PRINTED:]:
            yield f"--json lists {len(rest):,} more kinds of forfeit."
        yield f"Log\n{_indented(self.log)}" if self.log else "It printed nothing."

    def _opponents_grid(self) -> Grid:
        heads = ["Against", "Won", "Drawn", "Lost"]
        if any(each.first_loss is not None for each in self.opponents):
            heads.append("First game lost")
        cells = [astuple(each)[: len(heads)] for each in self.opponents]
        return Grid(heads, [["" if cell is None else str(cell) for cell in row] for row in cells])


def _indented(text: str) -> str:
    return textwrap.indent(printable(text.replace("\r\n", "\n").rstrip()), "  ")


def dossier(store: Store, run: Run, label: str) -> Dossier:
    entrant = run.entrant(label)
    result = summarise(store, run)
    ranking = [standing.agent for standing in result.standings]
    records = tables.records_by_rival(result)
    conduct = Conduct(run)
    for first, block in store.numbered_blocks(run, label):
        conduct.add(first, block)
    return Dossier(
        run=run.name,
        agent=label,
        spec=entrant.spec,
        rank=ranking.index(label) + 1,
        standing=result.standings[ranking.index(label)],
        seconds_per_move=conduct.seconds_per_move(label),
        opponents=[
            Versus(
                rival, **vars(records[label, rival]), first_loss=conduct.first_loss(label, rival)
            )
            for rival in ranking
            if (label, rival) in records
        ],
        failures=conduct.failures(label),
        log=store.log(run, entrant.key),
        _result=result,
    )
