"""Reads and writes runs, their blocks and their agents' logs."""

import json
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import pydantic

from arena.errors import ArenaError, InputError, unknown
from arena.store import migration
from arena.store.analyses import SolvedGame, SolvedGames
from arena.store.blocks import (
    CHUNK,
    Block,
    Placement,
    Results,
    decode,
    decode_results,
    encode,
    gaps,
    overlaps,
)
from arena.store.coverage import Coverage, coverage
from arena.store.database import RUN_TABLES, Database, Row
from arena.store.names import numbered
from arena.store.run import EntrantVersion, Fixture, Group, Run

FILE_NAME = "results.sqlite"
MAX_LOG = 64_000
_MOST_GAMES_VERIFIED = 100_000

_RUN = pydantic.TypeAdapter(Run)


class Store:
    def __init__(self, home: Path, create: bool = False, in_memory: bool = False) -> None:
        """One that is `in_memory` starts empty, and leaves `home` alone."""
        self.home, self.in_memory = home, in_memory
        self._database = Database(home / FILE_NAME, create and not in_memory, in_memory)
        self._execute = self._database.execute
        self._covered: tuple[object, Coverage] | None = None
        try:
            self._is_format_1 = self._database.version == 1
            if self._is_format_1:
                migration.read_as_format_2(self._database)
        except BaseException:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def reading(self) -> AbstractContextManager[None]:
        """Makes many small reads quicker. Meanwhile no other command can write."""
        return self._database.transaction()

    def names(self) -> list[str]:
        """The latest comes last."""
        return list(self._ids())

    def id_of(self, name: str) -> int | None:
        """It reads nothing else of the run, which may be damaged."""
        return self._ids().get(name)

    def run(self, name: str | None = None) -> Run:
        """The run called `name`, or the latest."""
        with self._database.transaction():
            ids = self._ids()
            if name is None and not ids:
                raise InputError(f"there are no runs in {self._database.path.parent} yet")
            if name is not None and name not in ids:
                raise unknown("run", name, ids)
            name = [*ids][-1] if name is None else name
            return self._read_run(name, ids[name])

    def runs(self) -> Iterator[Run]:
        return (self._read_run(name, id_) for name, id_ in self._ids().items())

    def begin(self, run: Run, numbered_name: bool, check: Callable[[Run, Run], None]) -> Run:
        """Store `run` under a free numbered name, or over a namesake that passes `check`.

        In one transaction, since another command may be naming a run at the same moment.
        """
        with self._writing():
            ids = self._ids()
            name = numbered(run.name, ids) if numbered_name else run.name
            if name in ids:
                check(run, self.run(name))
            id_ = ids.get(name) or secrets.randbits(62)
            run = replace(run, name=name, id=id_)
            self._write_run(run, id_)
        return run

    def save(self, run: Run) -> None:
        """Store a change to a run that has begun."""
        with self._writing():
            self._write_run(run, self._existing_id(run))

    def remove(self, name: str) -> None:
        with self._writing():
            id_ = self._ids().get(name)
            self._execute(
                "DELETE FROM blocks WHERE id IN (SELECT block FROM placements WHERE run = ?)", id_
            )
            for table in (*RUN_TABLES, *["analyses"] * self._database.has_table("analyses")):
                self._execute(f"DELETE FROM {table} WHERE run = ?", id_)

    def versions(self, run: Run) -> list[EntrantVersion]:
        """Every version of an entrant that the run has had."""
        return [EntrantVersion(**_version_fields(row)) for row in self._rows("entrants", run)]

    def add(
        self,
        run: Run,
        blocks: Iterable[Block],
        logs: Mapping[str, str],
        versions: Iterable[EntrantVersion] = (),
    ) -> list[Block]:
        """Store whichever of these games are new, all or none, and return them.

        `versions` are those whose files these games have shown more of.
        """
        added = []
        with self._writing():
            id_ = self._existing_id(run)
            for version in versions:
                query = "SELECT * FROM entrants WHERE run = ? AND key = ?"
                old = self._execute(query, id_, version.key)
                new_rows = [(*row[:-1], _facts(version, row)) for row in old]
                self._database.change("entrants", id_, old, new_rows)
            for block in blocks:
                for part in map(block.within, gaps(block.rounds, self._rounds_near(run, block))):
                    fields, checksums = encode(part.games)
                    self._execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", *fields)
                    ((block_id,),) = self._execute("SELECT last_insert_rowid()")
                    place = run.key(part.group), part.rounds.start, len(part.rounds)
                    self._database.change(
                        "placements", id_, [], [(id_, *place, block_id, *checksums)]
                    )
                    added.append(part)
            for key, text in logs.items():
                old = self._execute("SELECT * FROM logs WHERE run = ? AND entrant = ?", id_, key)
                text = "".join([*(row[-1] for row in old), text])[:MAX_LOG]
                new = id_, key, text.encode(errors="replace").decode()
                self._database.change("logs", id_, old, [new])
        return added

    def extend(
        self, run: Run, block: Block, logs: Mapping[str, str], versions: Iterable[EntrantVersion]
    ) -> Run:
        """Store games that were not planned beforehand, together with a wave that holds them."""
        wave = [Fixture(block.group, block.rounds.start, block.rounds.stop)]
        with self._writing():
            self.add(run, [block], logs, versions)
            id_ = self._existing_id(run)
            self._database.change("waves", id_, [], [(id_, len(run.waves), json.dumps(wave))])
        return replace(run, waves=[*run.waves, wave])

    def stored_rounds(self, run: Run) -> list[tuple[list[str], range]]:
        """Of every block, whether it counts or not, with its members' keys."""
        rows = self._rows("placements", run)
        return [(key.split(), range(first, first + count)) for _, key, first, count, *_ in rows]

    def index_rounds(self) -> None:
        """Makes `latest_blocks` quick. Other runs would only be slowed by it."""
        with self._writing():
            self._execute("CREATE INDEX IF NOT EXISTS by_round ON placements (run, first_round)")

    def latest_blocks(
        self, run: Run, rounds: range, keys: Sequence[str] = ()
    ) -> Iterator[tuple[list[EntrantVersion], Block]]:
        """Those within `rounds` that have all these members, whether they count or not.

        Each comes with its members, by which its group is numbered.
        """
        query = (
            "SELECT members, first_round, rounds, block, results_checksum, play_checksum "
            "FROM placements WHERE run = ? AND first_round BETWEEN ? AND ? "
            f"AND (first_round < ? OR members < ?) {'AND instr(members, ?) ' * len(keys)}"
            "ORDER BY first_round DESC, members DESC LIMIT 4"
        )
        key, first = "", rounds.stop
        while rows := self._execute(query, run.id, rounds.start - CHUNK, first, first, key, *keys):
            for key, first, count, *where in rows:
                for kept in filter(None, overlaps(stored := range(first, first + count), [rounds])):
                    members = [self._version(run, each) for each in key.split()]
                    placement = Placement(0, tuple(range(len(members))), kept, stored, *where)
                    yield members, self.block(run, placement)

    def log(self, run: Run, key: str) -> str:
        """What one version of an entrant printed."""
        rows = self._execute("SELECT text FROM logs WHERE run = ? AND entrant = ?", run.id, key)
        return "".join(text for (text,) in rows)

    def logs(self, run: Run) -> dict[str, str]:
        """What each entrant printed, by label."""
        stored = {key: text for _, key, text in self._rows("logs", run)}
        return {entrant.label: stored.get(entrant.key, "") for entrant in run.entrants}

    def solved_games(self, run: Run) -> SolvedGames:
        """What `arena analyse` has stored, which may include games that no longer count."""
        rows = self._rows("analyses", run) if self._database.has_table("analyses") else []
        return {actions: SolvedGame.decode(text) for _, actions, text in rows}

    def add_solved_games(self, run: Run, solved: SolvedGames) -> None:
        """Where another command has solved more of a game meanwhile, that is kept."""
        with self._writing():
            id_ = self._existing_id(run)
            self._database.make_table("analyses")
            query = "SELECT * FROM analyses WHERE run = ? AND actions = ?"
            for actions, game in solved.items():
                old = self._execute(query, id_, actions)
                best = game.merged(SolvedGame.decode(old[0][-1])) if old else game
                self._database.change("analyses", id_, old, [(id_, actions, best.encode())])

    def placements(self, run: Run) -> list[Placement]:
        """The stored games that count, in the order of `export`. It reads none of them."""
        return self._coverage(run).placements

    def missing(self, run: Run) -> dict[Group, list[range]]:
        """The rounds that are yet to be played, for each group that has any."""
        return self._coverage(run).missing

    def count_games(self, run: Run) -> int:
        placements = self.placements(run)
        return placements[-1].numbers.stop if placements else 0

    def verify(self, run: Run) -> None:
        """Look for damage before adding games. In a large run, only in the groups that grow."""
        placements = self.placements(run)
        if self.count_games(run) > _MOST_GAMES_VERIFIED:
            growing = self.missing(run)
            placements = [each for each in placements if each.group in growing]
        for placement in placements:
            self.block(run, placement)

    def block(self, run: Run, placement: Placement) -> Block:
        with self._fields(run, [placement], "notes, results, play, actions") as (fields,):
            return decode(run, *fields)

    def results(self, run: Run, placements: Sequence[Placement]) -> list[Results]:
        """All that standings need of these blocks, which is much less to read.

        They are joined, in any order, into one `Results` for each set of stats that they have.
        """
        with self._fields(run, placements, "notes, results") as blocks:
            return decode_results(blocks)

    def numbered_blocks(self, run: Run, label: str | None = None) -> Iterator[tuple[int, Block]]:
        """All blocks, or one agent's, each with its first game's number in `arena export`."""
        for placement in self.placements(run):
            if label is None or label in run.seated(placement.group):
                yield placement.first_number, self.block(run, placement)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._database.transaction(writing=True):
            if self._is_format_1:
                migration.migrate(self._database)
            yield
        self._is_format_1 = False

    def _ids(self) -> dict[str, int]:
        rows = sorted(self._database.rows("runs"), key=lambda row: row[2])
        return {name: id_ for id_, name, _ in rows}

    def _rows(self, table: str, run: Run) -> list[Row]:
        if run.id is None:
            return []
        with self._database.transaction():
            return self._database.rows(table, self._existing_id(run))

    def _coverage(self, run: Run) -> Coverage:
        """The latest result is cached, since commands ask often and a large run is slow."""
        if run.id is None or not run.waves:
            return coverage(run, [])
        with self._database.transaction():
            id_ = self._existing_id(run)
            inputs = id_, self._database.checksum("placements", id_), run.keys, run.waves
            if not self._covered or self._covered[0] != inputs:
                self._covered = None  # So that two are never in memory.
                self._covered = inputs, coverage(run, self._database.rows("placements", id_))
        return self._covered[1]

    def _existing_id(self, run: Run) -> int:
        if run.id is None or not self._database.rows("runs", run.id):
            raise ArenaError(f"the run '{run.name}' is gone: it was removed meanwhile")
        return run.id

    def _version(self, run: Run, key: str) -> EntrantVersion:
        rows = self._execute("SELECT * FROM entrants WHERE run = ? AND key = ?", run.id, key)
        for version in (EntrantVersion(**_version_fields(row)) for row in rows):
            if version.key == key:
                return version
        raise self._database.damaged(f"entrants of the run '{run.name}' cannot be read")

    def _read_run(self, name: str, id_: int) -> Run:
        with self._database.transaction():
            setups, entrants, waves = (
                self._database.rows(table, id_) for table in ("setups", "entrants", "waves")
            )
        try:
            ((_, setup),) = setups
            current = sorted((row for row in entrants if row[5] is not None), key=lambda r: r[5])
            versions = [_version_fields(row) for row in current]
            fixtures = [
                [Fixture(tuple(group), start, stop) for group, start, stop in json.loads(wave)]
                for _, _, wave in sorted(waves)
            ]
            parts = {"id": id_, "name": name, "entrants": versions, "waves": fixtures}
            return _RUN.validate_python(json.loads(setup) | parts)
        except (ValueError, TypeError) as error:
            raise self._database.damaged(f"the run '{name}' cannot be read") from error

    def _write_run(self, run: Run, id_: int) -> None:
        setup = _RUN.dump_json(run, exclude={"id", "name", "entrants", "waves"}).decode()
        before = self._database.rows("entrants", id_)
        self._database.change("entrants", id_, before, _entrant_rows(run, before))
        tables: dict[str, list[Row]] = {
            "runs": [(id_, run.name, time.time())],
            "setups": [(id_, setup)],
            "waves": [(id_, number, json.dumps(wave)) for number, wave in enumerate(run.waves)],
        }
        for table, rows in tables.items():
            self._database.change(table, id_, self._database.rows(table, id_), rows)

    def _rounds_near(self, run: Run, block: Block) -> list[range]:
        """What another command may have stored of the same rounds."""
        rows = self._execute(
            "SELECT first_round, rounds FROM placements WHERE run = ? AND members = ? "
            "AND first_round BETWEEN ? AND ? ORDER BY first_round",
            *(run.id, run.key(block.group), block.rounds.start - CHUNK, block.rounds.stop),
        )
        return [range(first, first + count) for first, count in rows]

    @contextmanager
    def _fields(self, run: Run, placements: Sequence[Placement], names: str) -> Iterator[list[Any]]:
        """Each placement, followed by these fields of its block."""
        try:
            ids = ",".join([f"{each.block:d}" for each in placements])
            rows = self._execute(f"SELECT rowid, {names} FROM blocks WHERE rowid IN ({ids})")
            by_id = {row[0]: row[1:] for row in rows}
            yield [(each, *by_id[each.block]) for each in placements]
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            self._existing_id(run)
            raise self._database.damaged(f"games of the run '{run.name}' cannot be read") from error


def _version_fields(row: Row) -> dict[str, Any]:
    _, _, label, content_hash, _, _, facts = row
    return {"label": label, "content_hash": content_hash, **json.loads(facts)}


def _facts(version: EntrantVersion, before: Row | None) -> str:
    """The files that another command has seen it read are not forgotten."""
    if before:
        known = EntrantVersion(**_version_fields(before))
        kept = {name: hash_ for name, hash_ in known.files.items() if name not in version.outputs}
        version = version.model_copy(update={"files": kept | version.files})
    return version.model_dump_json(exclude={"label", "content_hash"})


def _entrant_rows(run: Run, before: list[Row]) -> list[Row]:
    """A version that is left out keeps its row, with no place among the entrants."""
    rows = {row[1]: (*row[:5], None, row[6]) for row in before}
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for place, version in enumerate(run.entrants):
        old = rows.get(version.key)
        identity = version.key, version.label, version.content_hash
        rows[version.key] = (run.id, *identity, old[4] if old else now, place, _facts(version, old))
    return list(rows.values())
