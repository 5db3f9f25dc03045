"""The SQLite file: its tables, their checksums, and its failures as plain errors."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, InputError

FORMAT_VERSION = 2
_APPLICATION_ID = 0x4152454E  # "AREN"
_BUSY_SECONDS = 120
_MAX_CHECKED_BYTES = 128 * 2**20  # Reading a larger store whole would delay every run.
_NOT_DAMAGE = tuple(
    f"SQLITE_{name}"
    for name in ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM")
)

_LAYOUT = (
    "PRAGMA page_size = 16384",  # Blocks are large, and each page costs a system call.
    "PRAGMA auto_vacuum = FULL",  # So that removing a run gives its space back.
)
BLOCKS = "blocks (id INTEGER PRIMARY KEY, notes TEXT, results BLOB, play BLOB, actions BLOB)"
_COLUMNS_AND_KEYS = {
    "runs": ("name TEXT, used REAL", "run"),
    "setups": ("setup TEXT", "run"),
    "entrants": (
        "key TEXT, label TEXT, content_hash TEXT, entered TEXT, place INTEGER, facts TEXT",
        "run, key",
    ),
    "waves": ("number INTEGER, fixtures TEXT", "run, number"),
    "placements": (
        "members TEXT, first_round INTEGER, rounds INTEGER, block INTEGER, "
        "results_checksum INTEGER, play_checksum INTEGER",
        "run, members, first_round",
    ),
    "logs": ("entrant TEXT, text TEXT", "run, entrant"),
    "analyses": ("actions BLOB, solved TEXT", "run, actions"),
    "checksums": ("part TEXT, total INTEGER", "run, part"),
}
_TABLES = {
    name: f"{name} (run INTEGER, {columns}, PRIMARY KEY ({key})) WITHOUT ROWID"
    for name, (columns, key) in _COLUMNS_AND_KEYS.items()
}
RUN_TABLES = {name: table for name, table in _TABLES.items() if name != "analyses"}
"""Each row of these belongs to a run. `checksums` has one sum for each run and other table."""

Row = tuple[Any, ...]


class Database:
    """Uses SQLite's rollback journal, because WAL mode is unsafe on a network file system."""

    def __init__(self, path: Path, create: bool, in_memory: bool = False) -> None:
        self.path = path
        # Looking at a folder with no store must not make one there.
        on_disk = not in_memory and (create or (path.exists() and path.stat().st_size > 0))
        with self._explained():
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path if on_disk else ":memory:",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,  # Threads take turns: see `BlockWriter`.
            )
        try:
            self._check_format()
            if create:
                self._check_pages()
        except BaseException:
            self.close()
            raise

    @property
    def version(self) -> int:
        return self.execute("PRAGMA user_version")[0][0]

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, *values: Any) -> list[Row]:
        """All rows at once: an open cursor would hold a lock against another command."""
        try:
            return self._connection.execute(statement, values).fetchall()
        except Exception:
            with self._explained():  # Entering it for every row would cost as much as the query.
                raise

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        """Inside another transaction, it is part of that one."""
        if self._connection.in_transaction:
            yield
            return
        try:
            self.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield
            self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.execute("ROLLBACK")

    def has_table(self, name: str) -> bool:
        """For one that is made on first use, so that a store without it is whole."""
        return f"CREATE TABLE {_TABLES[name]}" in self._schema()

    def make_table(self, name: str) -> None:
        if not self.has_table(name):
            self.execute(f"CREATE TABLE {_TABLES[name]}")

    def rows(self, table: str, run: int | None = None) -> list[Row]:
        """One run's rows, or every run's, provided that none has changed, gone or appeared."""
        where, values = _of_run(run)
        with self.transaction():
            rows = self.execute(f"SELECT * FROM {table} WHERE {where}", *values)
            if self.checksum(table, run) != _checksum(rows):
                raise self.damaged(f"the checksum of its {table} is wrong")
        return rows

    def checksum(self, table: str, run: int | None) -> int:
        """The stored one of those rows, which changes whenever they do."""
        where, values = _of_run(run)
        query = f"SELECT coalesce(sum(total), 0) FROM checksums WHERE {where} AND part = '{table}'"
        return self.execute(query, *values)[0][0]

    def change(self, table: str, run: int, old: Sequence[Row], new: Sequence[Row]) -> None:
        """Replace some of a run's rows by others, and keep its checksum up to date."""
        removed, added = {*old} - {*new}, {*new} - {*old}
        if not (removed or added):
            return
        key = _COLUMNS_AND_KEYS[table][1].split(", ")
        with self._explained():
            self._connection.executemany(
                f"DELETE FROM {table} WHERE {' = ? AND '.join(key)} = ?",
                [row[: len(key)] for row in removed],
            )
            for row in (row for row in new if row in added):
                self._connection.execute(
                    f"INSERT INTO {table} VALUES (?{',?' * (len(row) - 1)})", row
                )
        self.execute("INSERT OR IGNORE INTO checksums VALUES (?, ?, 0)", run, table)
        self.execute(
            "UPDATE checksums SET total = total + ? WHERE run = ? AND part = ?",
            *(_checksum(added) - _checksum(removed), run, table),
        )

    def damaged(self, cause: str) -> InputError:
        return InputError(f"the store {self.path} is damaged ({cause}); it was left as it is")

    def _check_format(self) -> None:
        schema = [f"CREATE TABLE {table}" for table in (BLOCKS, *RUN_TABLES.values())]
        if not self._schema():
            for statement in _LAYOUT:  # These have no effect inside a transaction.
                self.execute(statement)
            with self.transaction(writing=True):
                if not self._schema() and not self.version:
                    self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    for statement in (f"PRAGMA user_version = {FORMAT_VERSION}", *schema):
                        self.execute(statement)
        with self.transaction():
            if self.execute("PRAGMA application_id")[0][0] != _APPLICATION_ID:
                raise InputError(f"{self.path} is not an arena store; it was left as it is")
            if self.version > FORMAT_VERSION:
                raise InputError(
                    f"the store {self.path} has format {self.version}, and this arena reads up to "
                    f"{FORMAT_VERSION}; upgrade arena"
                )
            if self.version != 1 and not self._schema().issuperset(schema):
                raise self.damaged("its tables are not arena's")

    def _check_pages(self) -> None:
        """Writing to a damaged file could destroy what might still be rescued from it."""
        if self.path.stat().st_size <= _MAX_CHECKED_BYTES:
            ((finding,),) = self.execute("PRAGMA quick_check(1)")
            if finding != "ok":
                raise self.damaged(finding.splitlines()[-1])

    def _schema(self) -> set[str]:
        return {sql for (sql,) in self.execute("SELECT sql FROM sqlite_master")}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
            cause = getattr(error, "sqlite_errorname", "")
            if not isinstance(error, OSError) and not cause.startswith(_NOT_DAMAGE):
                raise self.damaged(str(error).partition("\n")[0][:100]) from error
            raise ArenaError(
                f"cannot use the store {self.path}: {error}; the games already stored are kept"
            ) from error


def _of_run(run: int | None) -> tuple[str, list[int]]:
    return ("1", []) if run is None else ("run = ?", [run])


def _checksum(rows: Iterable[Row]) -> int:
    """A sum, so that changing a row needs no reading of the others."""
    return sum(zlib.crc32(ascii(row).encode()) for row in rows)
