"""Reads and writes runs, their blocks and their agents' logs."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import pydantic

from arena.errors import InputError, unknown
from arena.store.blocks import WINDOW, Block, gaps
from arena.store.database import Database
from arena.store.encoding import ALL_FIELDS, RESULT_FIELDS, Results, decode, decode_results, encode
from arena.store.names import numbered
from arena.store.run import Pairing, Run

FILE_NAME = "results.sqlite"
MAX_LOG = 64_000


class Store:
    def __init__(self, home: Path, create: bool = False) -> None:
        self._database = Database(home / FILE_NAME, create)
        self._execute = self._database.execute

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def names(self) -> list[str]:
        """The latest comes last."""
        return [name for (name,) in self._execute("SELECT name FROM runs ORDER BY used")]

    def run(self, name: str | None = None) -> Run:
        """The run called `name`, or the latest."""
        names = self.names()
        if name is None and not names:
            raise InputError(f"there are no runs in {self._database.path.parent} yet")
        if name is not None and name not in names:
            raise unknown("run", name, names)
        name = names[-1] if name is None else name
        try:
            return Run.model_validate_json(
                self._execute("SELECT setup FROM runs WHERE name = ?", name)[0][0]
            )
        except pydantic.ValidationError as error:
            raise self._database.damaged(f"the run '{name}' cannot be read") from error

    def begin(self, run: Run, numbered_name: bool, check: Callable[[Run, Run], None]) -> Run:
        """Store `run` under a free numbered name, or over a namesake that passes `check`.

        In one transaction, since another command may be naming a run at the same moment.
        """
        with self._database.transaction():
            names = self.names()
            if numbered_name:
                run = run.model_copy(update={"name": numbered(run.name, names)})
            elif run.name in names:
                check(run, self.run(run.name))
            self.save(run)
        return run

    def save(self, run: Run) -> None:
        self._execute(
            "INSERT INTO runs VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET used = excluded.used, setup = excluded.setup",
            run.name,
            time.time(),
            run.model_dump_json(),
        )

    def verify(self, run: Run) -> None:
        """Read every game of `run`, so that damage is found before anything is added to it."""
        deque(self.numbered_blocks(run), maxlen=0)

    def remove(self, name: str) -> None:
        self._execute("DELETE FROM runs WHERE name = ?", name)

    def missing(self, run: Run) -> dict[Pairing, list[range]]:
        """The rounds that each pairing has yet to play."""
        stored = defaultdict(list)
        for key, first, count in self._execute(
            "SELECT pairing, first_round, rounds FROM blocks WHERE run = ? ORDER BY 1, 2", run.name
        ):
            stored[key].append(range(first, first + count))
        return {each: gaps(range(run.rounds), stored[run.key(each)]) for each in run.pairings}

    def reach(self, run: Run) -> int:
        """No stored game lies at this round or beyond."""
        ((last,),) = self._execute("SELECT max(first_round) FROM blocks WHERE run = ?", run.name)
        return 0 if last is None else int(last) + WINDOW

    def count_games(self, run: Run) -> int:
        unplayed = sum(len(gap) for gaps in self.missing(run).values() for gap in gaps)
        return run.planned_games - unplayed * run.game.players

    def add(self, run: Run, blocks: Iterable[Block], logs: Mapping[str, str]) -> list[Block]:
        """Store whichever of these games are new, all or none, and return them."""
        added = []
        with self._database.transaction():
            for block in blocks:
                stored = self._stored_rounds(run, block.pairing, block.rounds)
                for part in map(block.within, gaps(block.rounds, stored)):
                    place = run.name, run.key(part.pairing), part.rounds.start, len(part.rounds)
                    values = *place, *encode(part.games)
                    self._execute("INSERT INTO blocks VALUES (?,?,?,?,?,?,?,?,?,?)", *values)
                    added.append(part)
            for entrant, text in logs.items():
                text = (self.log(run, entrant) + text)[:MAX_LOG].encode(errors="replace").decode()
                self._execute("REPLACE INTO logs VALUES (?, ?, ?)", run.name, entrant, text)
        return added

    def log(self, run: Run, entrant_key: str) -> str:
        query = "SELECT text FROM logs WHERE run = ? AND entrant = ?"
        return "".join(text for (text,) in self._execute(query, run.name, entrant_key))

    def blocks(self, run: Run, pairing: Pairing, start: int = 0) -> Iterator[Block]:
        """One pairing's games in order from round `start`, with their actions."""
        wanted = range(start, run.rounds)
        for rounds in self._stored_rounds(run, pairing, wanted):
            (row,) = self._execute(
                f"SELECT {ALL_FIELDS} FROM blocks "
                "WHERE run = ? AND pairing = ? AND first_round = ?",
                *(run.name, run.key(pairing), rounds.start),
            )
            with self._noticing_damage():
                games = decode(run, len(rounds) * len(pairing), row)
            yield Block(pairing, rounds, games).within(wanted)

    def numbered_blocks(self, run: Run, label: str | None = None) -> Iterator[tuple[int, Block]]:
        """All blocks, or one agent's, each with its first game's number in `arena export`."""
        number, missing = 0, {} if label is None else self.missing(run)
        for pairing in run.pairings:
            if label is None or label in run.seated(pairing, 0):
                for block in self.blocks(run, pairing):
                    yield number, block
                    number += len(block.games)
            else:
                number += (run.rounds - sum(map(len, missing[pairing]))) * len(pairing)

    def window(self, run: Run, rounds: range) -> Iterator[tuple[Pairing, range, Results]]:
        """The results of every block in one window of rounds."""
        pairings = {run.key(pairing): pairing for pairing in run.pairings}
        for row_id, key, first, count in self._execute(
            "SELECT rowid, pairing, first_round, rounds FROM blocks INDEXED BY blocks_by_round "
            "WHERE run = ? AND first_round >= ? AND first_round < ?",
            *(run.name, rounds.start, rounds.stop),
        ):
            query = f"SELECT {RESULT_FIELDS} FROM blocks WHERE rowid = ?"
            for row in self._execute(query, row_id) if key in pairings else ():
                kept, players = range(first, min(first + count, rounds.stop)), run.game.players
                with self._noticing_damage():
                    results = decode_results(run, count * players, len(kept) * players, row)
                yield pairings[key], kept, results

    def _stored_rounds(self, run: Run, pairing: Pairing, overlapping: range) -> list[range]:
        rows = self._execute(
            "SELECT first_round, rounds FROM blocks WHERE run = ? AND pairing = ? "
            "AND first_round BETWEEN ? AND ? AND first_round + rounds > ? ORDER BY first_round",
            *(run.name, run.key(pairing)),
            *(overlapping.start - WINDOW, overlapping.stop - 1, overlapping.start),
        )
        return [range(first, first + count) for first, count in rows]

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError) as error:
            raise self._database.damaged(str(error)) from error
