"""Opens the SQLite file, checks its format, and turns its failures into plain errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, InputError

FORMAT_VERSION = 1
_APPLICATION_ID = 0x4152454E  # "AREN"
_BUSY_SECONDS = 120
_MAX_CHECKED_BYTES = 128 * 2**20  # Reading a larger store whole would delay every run.

_LAYOUT = (
    "PRAGMA page_size = 16384",  # Blocks are large, and each page costs a system call.
    "PRAGMA auto_vacuum = FULL",  # So that removing a run gives its space back.
)
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE runs (
        name TEXT PRIMARY KEY,
        used REAL NOT NULL,
        setup TEXT NOT NULL
    )""",
    """CREATE TABLE blocks (
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        pairing TEXT NOT NULL,
        first_round INTEGER NOT NULL,
        rounds INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        notes TEXT NOT NULL,
        results BLOB NOT NULL,
        play_checksum INTEGER NOT NULL,
        play BLOB NOT NULL,
        actions BLOB NOT NULL
    )""",
    "CREATE UNIQUE INDEX blocks_by_pairing ON blocks (run, pairing, first_round, rounds)",
    "CREATE INDEX blocks_by_round ON blocks (run, first_round)",
    """CREATE TABLE logs (
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        entrant TEXT NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (run, entrant)
    )""",
)


class Database:
    """Uses SQLite's rollback journal, because WAL mode is unsafe on a network file system."""

    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        # Looking at a folder with no store must not make one there.
        on_disk = create or (path.exists() and path.stat().st_size > 0)
        with self._explained():
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path if on_disk else ":memory:",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,  # Threads take turns: see `tournament/clerk.py`.
            )
        try:
            self._check_format()
            if create:
                self._check_pages()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, *values: Any) -> list[Any]:
        """All rows at once: an open cursor would hold a lock against another command."""
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            self.execute("BEGIN IMMEDIATE")
            yield
            self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.execute("ROLLBACK")

    def damaged(self, cause: str) -> InputError:
        return InputError(f"the store {self.path} is damaged ({cause}); it was left as it is")

    def _check_format(self) -> None:
        if self._is_empty():
            for statement in _LAYOUT:  # These have no effect inside a transaction.
                self.execute(statement)
            with self.transaction():
                for statement in _SCHEMA if self._is_empty() else ():
                    self.execute(statement)
        if self.execute("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise InputError(f"{self.path} is not an arena store; it was left as it is")
        if (version := self.execute("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise InputError(
                f"the store {self.path} has format {version}, and this arena reads up to "
                f"{FORMAT_VERSION}; upgrade arena"
            )
        self.execute("PRAGMA foreign_keys = ON")

    def _check_pages(self) -> None:
        """Writing to a damaged file could destroy what might still be rescued from it."""
        if self.path.stat().st_size <= _MAX_CHECKED_BYTES:
            ((finding,),) = self.execute("PRAGMA quick_check(1)")
            if finding != "ok":
                raise self.damaged(finding.splitlines()[-1])

    def _is_empty(self) -> bool:
        return not self.execute("SELECT 1 FROM sqlite_master LIMIT 1")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise ArenaError(f"the run was removed from {self.path} meanwhile") from error
        except (sqlite3.OperationalError, OSError) as error:
            raise ArenaError(
                f"cannot use the store {self.path}: {error}; the games already stored are kept"
            ) from error
        except sqlite3.DatabaseError as error:
            raise self.damaged(str(error)) from error
