"""What the organiser takes away: the marks, and the entries."""

import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from arena.errors import InputError
from arena.loading.class_list import FILE_NAME, ClassList, Collected
from arena.results.formats import csv_rows, csv_text
from arena.server.checking import was_cut_short
from arena.server.ladder import Ladder
from arena.server.records import Account, Records, Upload
from arena.server.snapshot import Snapshot
from arena.server.uploads import folder_of, is_past_deadline, unpack
from arena.views.report.standings import Row


def marks_csv(ladder: Ladder, snapshot: Snapshot) -> str:
    """A row for everyone who is invited. House bots take no rank from them, and have no row."""
    with ladder.records() as records:
        people, unrated = _people(records), snapshot.unrated(records)
        uploads = {(each.label, each.number): each for each in records.uploads()}
    rated = {r.label: r for r in snapshot.ranking if r.standing.games and r.label in people}
    latest = {label: upload for (label, _), upload in uploads.items()}
    standings = [
        replace(
            row.standing,
            student={"name": people[row.label].name, "id": people[row.label].id},
            clear_of_next=_is_clear(row, below),
        )
        for row, below in zip_longest(rated.values(), [*rated.values()][1:])
    ]
    rows = {row["agent"]: row for row in csv_rows(replace(snapshot.result, standings=standings))}
    marks = []
    for label in dict.fromkeys([*rated, *people]):
        person, row = people[label], rows.get(label, {})
        upload = uploads[label, rated[label].entrant.serial] if label in rated else None
        note = _note(latest.get(label), upload, unrated.get(label))
        time = upload and datetime.fromtimestamp(int(upload.time), UTC).isoformat()
        own: dict[str, Any] = {"rank": None, "name": person.name, "id": person.id, "agent": label}
        marks.append(
            own | {"version": upload and upload.number, "uploaded": time, "note": note} | row
        )
    return csv_text(marks) + "\n"


def _is_clear(row: Row, below: Row | None) -> bool | None:
    """Of the next entrant, although house bots may stand between them."""
    if below is None:
        return None
    if below.rank == row.rank + 1:
        return row.standing.clear_of_next
    return row.peers[1] < below.rank if row.peers else None


def _note(latest: Upload | None, marked: Upload | None, unrated: int | None) -> str:
    if unrated:
        return f"version {unrated} is not rated yet"
    if latest is None:
        return "no upload"
    if was_cut_short(latest):
        return f"version {latest.number} could not be checked"
    if marked is None:
        return "no upload passed"
    return f"version {latest.number} failed its check" if latest.status == "failed" else ""


def write_entries(ladder: Ladder, file: IO[bytes]) -> None:
    """Each entrant's playing version, as `arena collect` would lay it out for a league."""
    with ladder.records() as records:
        people = _people(records)
        waiting = [each.label for each in records.uploads(status="waiting") if each.label in people]
        if waiting and is_past_deadline(records):  # It came in time, and would be left out.
            raise InputError(f"an upload by {waiting[0]} is still being checked; try again soon")
        chosen = [(each, records.upload(each.label, each.playing)) for each in people.values()]
    listed = []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for person, upload in chosen:
            archive.mkdir(person.label)
            if upload:
                if not (folder := folder_of(ladder, upload)).exists():
                    unpack(ladder, upload)
                for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                    archive.write(path, person.label / path.relative_to(folder))
            problem = None if upload else "no upload passed its check"
            about: dict[str, Any] = {"name": person.name, "id": person.id, "folder": person.label}
            listed.append(Collected(**about, late=False, problem=problem))
        archive.writestr(FILE_NAME, ClassList(entrants=listed).model_dump_json(indent=2))


def _people(records: Records) -> dict[str, Account]:
    return {each.label: each for each in records.accounts(removed=False, house=False)}
