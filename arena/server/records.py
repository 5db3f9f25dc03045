"""What a ladder keeps beside its run: accounts, uploads, rating history and settings."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import filelock

from arena.errors import ArenaError, InputError

FORMAT_VERSION = 1
_BUSY_SECONDS = 60
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS accounts (label TEXT PRIMARY KEY, name TEXT, id TEXT, house INTEGER,
    spec TEXT, folder TEXT, token_hash TEXT UNIQUE, removed INTEGER, playing INTEGER);
CREATE TABLE IF NOT EXISTS uploads (id INTEGER PRIMARY KEY, label TEXT, number INTEGER, time REAL,
    file_name TEXT, size INTEGER, digest TEXT, status TEXT, report TEXT, replaced INTEGER,
    comparison TEXT, UNIQUE (label, number));
CREATE INDEX IF NOT EXISTS waiting ON uploads (status);
CREATE TABLE IF NOT EXISTS files (upload INTEGER PRIMARY KEY, content BLOB);
CREATE TABLE IF NOT EXISTS history (label TEXT, time REAL, version INTEGER, figure REAL, low REAL,
    high REAL, PRIMARY KEY (label, time)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Account:
    label: str
    name: str
    id: str | None = None
    """A student's, for the marks."""
    house: bool = False
    spec: str | None = None
    """A house bot that was named and not uploaded, as it was typed in `folder`."""
    folder: str | None = None
    token_hash: str | None = None
    removed: bool = False
    playing: int | None = None
    """The number of the upload that plays."""


@dataclass(frozen=True)
class Upload:
    id: int | None
    label: str
    number: int
    """Counts each account's uploads from 1. Pages call it the version."""
    time: float
    file_name: str
    size: int
    """In bytes. After its check, this is the unpacked size if that is larger."""
    digest: str
    status: Literal["waiting", "passed", "failed"] = "waiting"
    report: str = ""
    """Its check, as JSON."""
    replaced: int | None = None
    """The upload that was playing when this one passed."""
    comparison: str | None = None
    """Its result against the upload that it replaced, as JSON, once that has ended."""


class Point(NamedTuple):
    """A rating, or a mean score, with its interval."""

    label: str
    time: float
    version: int
    figure: float
    low: float
    high: float


Record = TypeVar("Record", Account, Upload)


def ladder_folder(home: Path, run_id: int | None) -> Path:
    """By the run's id, so that a later run of its name inherits no links."""
    return home / "ladders" / f"{run_id or 0:016x}"


@contextmanager
def serving(folder: Path, name: str) -> Iterator[None]:
    """Holds the ladder's lock, which the system frees if this process is killed."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / "serving.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"'{name}' is being served; stop that `arena serve` first") from None
    try:
        yield
    finally:
        lock.release()


def new_token() -> str:
    return secrets.token_hex(24)  # No `-`, which could begin it and pass for a flag.


def hash_token(token: str) -> str:
    """A token is random and long, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Records:
    """One transaction's view. The server's processes and `arena invite` share only this file."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    def setting(self, name: str) -> Any:
        row = self._execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def set(self, name: str, value: Any) -> None:
        self._execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def accounts(self, **equal: object) -> list[Account]:
        """In the order in which they were made."""
        return self._select(Account, equal)

    def account(self, **equal: object) -> Account | None:
        return next(iter(self.accounts(**equal)), None)

    def uploads(self, **equal: object) -> list[Upload]:
        """The latest comes last."""
        return self._select(Upload, equal)

    def upload(self, label: str, number: int | None) -> Upload | None:
        return next(iter(self.uploads(label=label, number=number)), None)

    def add(self, record: Account | Upload) -> int | None:
        values = astuple(record)
        query = f"INSERT INTO {_table(type(record))} VALUES (?{', ?' * (len(values) - 1)})"
        return self._execute(query, values).lastrowid

    def update(self, record: Record, **changes: Any) -> Record:
        key = fields(record)[0].name
        query = f"UPDATE {_table(type(record))} SET {' = ?, '.join(changes)} = ? WHERE {key} = ?"
        self._execute(query, [*changes.values(), getattr(record, key)])
        return replace(record, **changes)

    def add_upload(self, upload: Upload, content: bytes) -> Upload:
        upload = replace(upload, id=self.add(upload))
        self._execute("INSERT INTO files VALUES (?, ?)", [upload.id, content])
        return upload

    def content(self, upload: Upload) -> bytes:
        row = self._execute("SELECT content FROM files WHERE upload = ?", [upload.id]).fetchone()
        if row is None or hashlib.sha256(row[0]).hexdigest() != upload.digest:
            raise ArenaError(f"version {upload.number} of {upload.label} is damaged")
        return row[0]

    def history(self, label: str) -> list[Point]:
        rows = self._execute("SELECT * FROM history WHERE label = ? ORDER BY time", [label])
        return [Point(*row) for row in rows]

    def add_history(self, points: Iterable[Point]) -> None:
        for point in points:
            self._execute("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?)", point)

    def _select(self, kind: type[Record], equal: dict[str, object]) -> list[Record]:
        where = " AND ".join(["1", *(f"{column} = ?" for column in equal)])
        query = f"SELECT * FROM {_table(kind)} WHERE {where} ORDER BY rowid"
        return [kind(*row) for row in self._execute(query, list(equal.values()))]


def _table(kind: type) -> str:
    return f"{kind.__name__.lower()}s"


@contextmanager
def open_records(folder: Path, writing: bool = False) -> Iterator[Records]:
    """A connection of its own, so that any thread may call this. It commits all or nothing."""
    path = folder / "ladder.sqlite"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} is from a later arena; upgrade arena")
            if not version:
                connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield Records(connection)
            connection.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        raise ArenaError(f"cannot use {path}: {error}") from error
