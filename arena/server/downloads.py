"""What the organiser takes away: the marks, and the entries."""

import zipfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from arena.loading.class_list import FILE_NAME, ClassList, Collected
from arena.results.formats import csv_rows, csv_text
from arena.server.ladder import Ladder
from arena.server.records import Account, Records
from arena.server.snapshot import Snapshot
from arena.server.uploads import folder_of, unpack


def marks_csv(ladder: Ladder, snapshot: Snapshot) -> str:
    """A row for everyone who is invited. House bots take no rank from them, and have no row."""
    with ladder.records() as records:
        people, unrated = _people(records), snapshot.unrated(records)
        uploads = {(each.label, each.number): each for each in records.uploads()}
    rated = {r.label: r for r in snapshot.ranking if r.standing.games and r.label in people}
    standings = [
        replace(row.standing, student={"name": people[label].name, "id": people[label].id})
        for label, row in rated.items()
    ]
    rows = {row["agent"]: row for row in csv_rows(replace(snapshot.result, standings=standings))}
    marks = []
    for label in dict.fromkeys([*rated, *people]):
        person, row = people[label], rows.get(label, {})
        upload = uploads[label, rated[label].entrant.serial] if label in rated else None
        if label in unrated:
            note = f"version {unrated[label]} is not rated yet"
        else:
            note = "" if upload else "no upload passed" if (label, 1) in uploads else "no upload"
        time = upload and datetime.fromtimestamp(int(upload.time), UTC).isoformat()
        own: dict[str, Any] = {"rank": None, "name": person.name, "id": person.id, "agent": label}
        marks.append(
            own | {"version": upload and upload.number, "uploaded": time, "note": note} | row
        )
    return csv_text(marks) + "\n"


def write_entries(ladder: Ladder, file: IO[bytes]) -> None:
    """Each entrant's playing version, as `arena collect` would lay it out for a league."""
    with ladder.records() as records:
        chosen = [
            (each, records.upload(each.label, each.playing)) for each in _people(records).values()
        ]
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
