"""The folder that a class is collected into, and how a download updates it."""

import contextlib
import hashlib
import itertools
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import filelock
import pydantic

from arena.collecting.collection import Listed, Status
from arena.collecting.file_kinds import files_in, is_code
from arena.collecting.labels import Labels, folded
from arena.collecting.layouts import AND, BY_NAME, Submission
from arena.errors import ArenaError, InputError
from arena.files import hash_file, read_text, remove_partials, write_whole
from arena.loading.class_list import FILE_NAME, ClassList, Collected, read_class_list
from arena.loading.entries import SETTINGS_FILE, absolute, has_entry, lone_entry

OWN_FOLDER = ".collect"
_INTERRUPTED = "collecting was interrupted; collect again"
_OLDER = "it replaced a later submission; if that was a slip, collect the latest download again"


class _Record(pydantic.BaseModel, frozen=True):
    row: Collected
    """As it was collected. Where the list differs, the teacher has corrected it."""
    submitted: str | None
    """A hash of the submission. None while its folder is being replaced."""
    code: str
    """A hash of the code as it was written here, by which a fix by hand shows."""
    order: float | None = None
    """The submission's `order`."""


class _Records(pydantic.BaseModel):
    due: datetime | None = None
    entrants: dict[str, _Record] = {}


@dataclass(frozen=True)
class Prepared:
    submission: Submission
    folder: Path
    hash: str
    problems: list[str]


def hash_files(folder: Path, files: Iterable[Path], *more: str) -> str:
    lines = [f"{file.relative_to(folder).as_posix()} {hash_file(file).hex()}" for file in files]
    return hashlib.sha256(ascii([sorted(lines), more]).encode()).hexdigest()


def _hash_code(folder: Path) -> str:
    files = (file for file in files_in(folder) if is_code(file.name) or file.name == SETTINGS_FILE)
    return hash_files(folder, files)


class ClassFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._own = path, path / OWN_FOLDER
        self.scratch = self._own / "scratch"
        self.notes: list[str] = []
        self._records_file = self._own / "records.json"
        self.records = self._read_records()

    def _read_records(self) -> _Records:
        if not self._records_file.exists():
            if os.path.lexists(self.path / FILE_NAME):
                raise InputError(
                    f"{self.path} has an {FILE_NAME} but no {OWN_FOLDER} folder, so its files "
                    "cannot be told from yours; collect into another folder"
                )
            return _Records()
        try:
            return _Records.model_validate_json(read_text(self._records_file))
        except pydantic.ValidationError as error:
            problem = f"{self._records_file} is damaged; collect into another folder"
            raise InputError(problem) from error

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the folder's lock, which the system frees if this process is killed."""
        try:
            self._own.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self._own / "lock", blocking=False):
                self.records = self._read_records()
                for file in (self._records_file, self.path / FILE_NAME):
                    remove_partials(file)
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                try:
                    yield
                finally:
                    shutil.rmtree(self.scratch, ignore_errors=True)
        except filelock.Timeout:
            raise ArenaError(f"another command is collecting into {self.path}") from None
        except OSError as error:
            raise ArenaError(f"cannot write {self.path}: {error.strerror}") from error

    def recognise(self, submissions: list[Submission]) -> None:
        """The repository hw3-ann is the entrant ann, whose correction may come as ann.zip."""
        records, present = self.records.entrants, {each.key for each in submissions}
        absent = [key for key in records if key.startswith(BY_NAME) and key not in present]
        by_name = {records[key].row.name: key for key in absent}
        for each in submissions:
            if not each.key.startswith(BY_NAME):
                continue
            if each.key in records:
                each.name = records[each.key].row.name
            else:
                each.key = by_name.pop(each.name, each.key)

    def folders_apart_from(self, keys: set[str]) -> list[Path]:
        return [self.path / r.row.folder for k, r in self.records.entrants.items() if k not in keys]

    def update(self, prepared: list[Prepared]) -> list[Listed]:
        """Marks the entrants that will change before it moves any, so that a kill loses nothing."""
        rows, records = self._read_list(), self.records.entrants
        labels = Labels([*rows, *(path.name for path in self.path.iterdir())])
        statuses: dict[str, Status] = {}
        moves: dict[str, tuple[Path, _Record]] = {}
        for each in prepared:
            key, old = each.submission.key, records.get(each.submission.key)
            label = old.row.folder if old else labels.new(each.submission.name)
            is_there = (self.path / label).is_dir()
            unchanged = bool(old and is_there and old.submitted == each.hash)
            row = _row(each, label, old, unchanged)
            rows[label] = _merged(row, old.row, rows[label], unchanged) if old else row
            if old and folded(old.row.name) != folded(row.name):
                self.notes.append(f"{label} was {old.row.name}, and is now {row.name}.")
            order = each.submission.order
            if old and unchanged:
                statuses[label] = "unchanged"
                records[key] = old.model_copy(update={"row": row, "order": order})
                continue
            statuses[label] = "changed" if is_there else "new"
            record = _Record(
                row=row, submitted=each.hash, code=_hash_code(each.folder), order=order
            )
            moves[key] = each.folder, record
            records[key] = (old or record).model_copy(update={"row": row, "submitted": None})
        self._retire_regrouped(rows, [each.submission for each in prepared])
        self._notice_manual_changes(rows, statuses)
        moving = (rows[record.row.folder] for _, record in moves.values())
        self._save(rows | {row.folder: _with(row, problem=_INTERRUPTED) for row in moving})
        for key, (source, record) in moves.items():
            self._replace(source, records[key])
            records[key] = record
        self._save(rows)
        self._note_namesakes(rows.values())
        self._note_shared_ids(rows.values())
        return [self._shown(row, statuses.get(row.folder, "kept")) for row in _in_order(rows)]

    def _read_list(self) -> dict[str, Collected]:
        """By label, with the teacher's corrections."""
        rows = {each.row.folder: each.row for each in self.records.entrants.values()}
        try:
            listed = read_class_list(self.path)
        except InputError:
            self.notes.append(f"{FILE_NAME} was damaged, and is now {self._set_aside(FILE_NAME)}.")
            return rows
        return rows | {row.folder: row for row in (listed.entrants if listed else [])}

    def _retire_regrouped(self, rows: dict[str, Collected], present: list[Submission]) -> None:
        """Those who have since joined or left a group must not play their old entry too."""
        keys = {each.key for each in present}
        people = {person for each in present for person in _people(each.name, each.id)}
        for key, record in list(self.records.entrants.items()):
            members, label = _people(record.row.name, record.row.id), record.row.folder
            if key in keys or not (members and members <= people):
                continue
            note = f"{label} is no longer listed, since everyone in it has another entry."
            if os.path.lexists(self.path / label):
                note += f" It is in {self._set_aside(label)}."
            del self.records.entrants[key], rows[label]
            self.notes.append(note)

    def _notice_manual_changes(
        self, rows: dict[str, Collected], statuses: dict[str, Status]
    ) -> None:
        """The teacher may have fixed or deleted an entry that this download does not replace."""
        kept = []
        for key, record in list(self.records.entrants.items()):
            folder = self.path / (label := record.row.folder)
            if record.submitted and not os.path.lexists(folder):
                del self.records.entrants[key], rows[label]
                self.notes.append(f"{label} is no longer listed, since its folder was deleted.")
                continue
            is_as_said = record.submitted and rows[label].problem == record.row.problem is not None
            is_edited = is_as_said and _hash_code(folder) != record.code
            if is_edited and (has_entry(folder, None) or lone_entry(folder)):
                rows[label] = _with(rows[label], problem=None)
            if label not in statuses:
                kept.append(label)
        if kept:
            self.notes.append(f"Not in this download, and kept: {', '.join(sorted(kept))}.")

    def _replace(self, source: Path, old: _Record) -> None:
        folder = self.path / old.row.folder
        if os.path.lexists(folder):
            edited = _hash_code(folder) not in (old.code, _hash_code(source))
            version = "version, with your changes," if edited else "version"
            place = self._set_aside(folder.name)
            self.notes.append(f"{folder.name} was replaced. The earlier {version} is in {place}.")
        source.rename(folder)

    def _set_aside(self, name: str) -> Path:
        (earlier := self._own / "replaced").mkdir(exist_ok=True)
        places = (earlier / f"{name}.{n}" for n in itertools.count(1))
        return (self.path / name).rename(next(p for p in places if not os.path.lexists(p)))

    def _save(self, rows: dict[str, Collected]) -> None:
        """The records first, so that the list never names a folder that they do not know."""
        write_whole(self._records_file, self.records.model_dump_json(indent=1).encode())
        listed = ClassList(entrants=_in_order(rows))
        write_whole(self.path / FILE_NAME, f"{listed.model_dump_json(indent=2)}\n".encode())

    def _note_namesakes(self, rows: Iterable[Collected]) -> None:
        by_name = defaultdict(list)
        for row in rows:
            by_name[folded(row.name)].append(
                f"{row.folder} (id {row.id})" if row.id else row.folder
            )
        namesakes = (labels for labels in by_name.values() if len(labels) > 1)
        self.notes += [f"These have the same name: {', '.join(each)}." for each in namesakes]

    def _note_shared_ids(self, rows: Iterable[Collected]) -> None:
        by_id = defaultdict(list)
        for row in rows:
            for id_ in dict.fromkeys(row.id.split(AND) if row.id else []):
                by_id[id_].append(row.folder)
        shared = ((id_, labels) for id_, labels in by_id.items() if len(labels) > 1)
        self.notes += [f"These have the id {id_}: {', '.join(labels)}." for id_, labels in shared]

    def _shown(self, row: Collected, status: Status) -> Listed:
        place = {"folder": str(absolute(self.path) / row.folder), "label": row.folder}
        return Listed(**{**row.model_dump(), **place}, status=status)


def _people(name: str, id_: str | None) -> set[tuple[str, str]]:
    """Each one's name and id. Empty unless all have both."""
    names, ids = name.split(AND), id_.split(AND) if id_ else []
    return set(zip(names, ids, strict=True)) if len(names) == len(ids) else set()


def _row(new: Prepared, label: str, old: _Record | None, unchanged: bool) -> Collected:
    about = new.submission
    late = bool(old and old.row.late) if about.late is None else about.late
    is_older = old and old.order and about.order and about.order < old.order
    problems = [_OLDER, *new.problems] if is_older else new.problems
    problem = old.row.problem if old and unchanged else "; ".join(problems) or None
    return Collected(name=about.name, id=about.id, late=late, folder=label, problem=problem)


def _merged(new: Collected, old: Collected, listed: Collected, unchanged: bool) -> Collected:
    """A correction to the list stands until the download says something new on that point."""
    fields = ["name", "id", "late"]
    if unchanged and listed.problem != _INTERRUPTED:
        fields.append("problem")
    same = (key for key in fields if getattr(new, key) == getattr(old, key))
    return _with(new, **{key: getattr(listed, key) for key in same})


def _with(row: Collected, **changes: object) -> Collected:
    return row.model_copy(update=changes)


def _in_order(rows: dict[str, Collected]) -> list[Collected]:
    return [rows[label] for label in sorted(rows, key=folded)]
