"""`collect`."""

import contextlib
import os
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from arena.collecting.choosing import Chooser
from arena.collecting.class_folder import ClassFolder, Prepared, hash_files
from arena.collecting.collection import Collection
from arena.collecting.entry_folder import EntryFolder
from arena.collecting.file_kinds import archive_stem, is_unwanted
from arena.collecting.layouts import Download, Submission, entrants_named_in, sort_out
from arena.collecting.unpacking import Unpacker
from arena.errors import InputError
from arena.files import typed_path
from arena.loading.archives import Member, Refused, archive_members, folder_members
from arena.loading.entries import absolute
from arena.loading.flags import Bytes, Strict, check

MAX_SIZE = "256MB"


def _deadline(value: object) -> datetime:
    """A day alone lasts to its end, and a time with no zone is this machine's."""
    with contextlib.suppress(ValueError):
        return datetime.combine(date.fromisoformat(str(value)), time.max).astimezone()
    try:
        return datetime.fromisoformat(str(value)).astimezone()
    except (ValueError, OverflowError):
        raise ValueError("should be like 2025-03-01T23:59 or 2025-03-01T23:59-05:00") from None


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
        raise ValueError("should be like cp850, cp932 or gbk") from None
    return name


class _Flags(Strict):
    due: Annotated[datetime, BeforeValidator(_deadline)] | None
    max_size: Annotated[Bytes, Field(gt=0)]
    encoding: Annotated[str, AfterValidator(_encoding)] | None


def collect(
    download: str | os.PathLike[str],
    into: str | os.PathLike[str],
    *,
    due: str | datetime | None = None,
    max_size: str | float | None = None,
    encoding: str | None = None,
) -> Collection:
    """Sort a course's zip or folder into one folder for each entrant. Nothing in it is run."""
    max_size = MAX_SIZE if max_size is None else max_size
    flags = check(_Flags, {"due": due, "max_size": max_size, "encoding": encoding})
    source, target = typed_path(download), typed_path(into)
    if not os.path.exists(source):  # noqa: PTH110 - never raises
        raise InputError(f"cannot find {source}")
    if os.path.lexists(target) and not target.is_dir():
        raise InputError(f"{target} is not a folder")
    if source.resolve() == target.resolve():
        raise InputError(f"{source} cannot be collected into itself; choose another folder")
    folder = ClassFolder(target)
    due = flags.due or folder.records.due
    with _members(source, target, flags.encoding) as members:
        found = sort_out(members, archive_stem(source.resolve().name), due)
        if not found.submissions:
            only = f", only {', '.join(found.strays[:3])}" if found.strays else ""
            raise InputError(f"{source} holds no submissions{only}")
        if flags.due and found.layout != "Gradescope":
            raise InputError("--due is for a Gradescope export, as no other download has times")
        with folder.writing():
            folder.records.due = due
            folder.recognise(found.submissions)
            entrants = folder.update(_prepared(found, folder, flags))
    notes = [f"Left out {name}, which fits no entrant." for name in found.strays]
    if all(each.late is None for each in found.submissions):
        remedy = "give --due" if found.layout == "Gradescope" else "mark them in entrants.json"
        notes.append(f"This download does not say which entries were late; {remedy}.")
    return Collection(str(absolute(target)), found.layout, entrants, [*folder.notes, *notes])


@contextlib.contextmanager
def _members(source: Path, target: Path, encoding: str | None) -> Iterator[list[Member]]:
    if source.is_dir():
        own = target.resolve()
        yield folder_members(source, lambda p: not is_unwanted(p.name) and p.resolve() != own)
        return
    try:
        with archive_members(source, encoding) as members:
            yield members
    except Refused as error:
        raise InputError(f"{source} {error}") from error


def _prepared(download: Download, folder: ClassFolder, flags: _Flags) -> list[Prepared]:
    """Every entry, ready in the scratch folder. The whole class bears on each one's main file."""
    unpacked = []
    for number, submission in enumerate(download.submissions):
        place = folder.scratch / str(number)
        unpacker = Unpacker(place, folder.scratch, flags.max_size, flags.encoding)
        unpacker.unpack(submission.members, from_canvas=download.layout == "Canvas")
        refusals = unpacker.problems
        digest = hash_files(place, filter(Path.is_file, place.rglob("*")), *refusals)
        unpacked.append((submission, EntryFolder(place, refusals, converts=True), digest))
    if download.layout == "folders":
        _find_downloads([(submission, entry) for submission, entry, _ in unpacked])
    absent = folder.folders_apart_from({each.key for each in download.submissions})
    earlier = [EntryFolder(path, [], converts=False) for path in absent]
    chooser = Chooser([*(entry for _, entry, _ in unpacked), *earlier])
    return [
        Prepared(submission, entry.folder, digest, submission.problems + chooser.choose(entry))
        for submission, entry, digest in unpacked
    ]


def _find_downloads(entries: list[tuple[Submission, EntryFolder]]) -> None:
    """A section's download, beside another's, looks like one entrant's folder or archive."""
    downloads = []
    for submission, entry in entries:
        if (count := entrants_named_in(path.name for path in entry.folder.iterdir())) > 1:
            downloads.append(f"{submission.name} is a download of {count} entrants")
            submission.problems.append(f"it looks like a download of {count} entrants")
    if len(downloads) * 2 > len(entries):
        raise InputError(f"{downloads[0]}; collect each download in turn, into the same folder")
