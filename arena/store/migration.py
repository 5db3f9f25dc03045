"""Format 1 as format 2. It uses none of today's classes, so that they are free to change."""

import itertools
import json
from typing import Any

from arena.engine.chance import text_key
from arena.store.database import BLOCKS, RUN_TABLES, Database, Row

_OLD_TABLES = ("runs", "blocks", "logs")


def read_as_format_2(database: Database) -> None:
    """Lay tables in memory over those of the file, which is left as it is.

    Blocks need no copy: their ids and the names of their fields are the same in both formats.
    """
    database.execute("PRAGMA temp_store = MEMORY")
    with database.transaction():
        if database.version == 1:
            _convert(database, "main.", "TEMP TABLE")


def migrate(database: Database) -> None:
    """Call this inside a transaction, so that a kill leaves format 1 whole."""
    for (table,) in database.execute("SELECT name FROM sqlite_temp_master"):
        database.execute(f"DROP TABLE temp.{table}")
    if database.version == 1:  # Unless another command has just done it.
        for table in _OLD_TABLES:
            database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        database.execute(f"CREATE TABLE {BLOCKS}")
        database.execute(
            "INSERT INTO blocks SELECT rowid, notes, results, play, actions FROM old_blocks"
        )
        _convert(database, "old_", "TABLE")
        for table in _OLD_TABLES:
            database.execute(f"DROP TABLE old_{table}")
        database.execute("PRAGMA user_version = 2")


def _convert(database: Database, old: str, kind: str) -> None:
    for table in RUN_TABLES.values():
        database.execute(f"CREATE {kind} {table}")
    for name, used, setup in database.execute(f"SELECT name, used, setup FROM {old}runs"):
        run = text_key(name, used)
        tables: dict[str, list[Row]] = {
            "runs": [(name, used)],
            "placements": database.execute(
                "SELECT pairing, first_round, rounds, rowid, checksum, play_checksum "
                f"FROM {old}blocks WHERE run = ?",
                name,
            ),
            "logs": database.execute(f"SELECT entrant, text FROM {old}logs WHERE run = ?", name),
        }
        try:
            tables |= _split_setup(json.loads(setup))
        except (ValueError, LookupError, TypeError, AttributeError):
            tables["setups"] = [(setup,)]  # Damaged. It is kept, and refused when it is read.
        for table, rows in tables.items():
            database.change(table, run, [], [(run, *row) for row in rows])


def _split_setup(setup: dict[str, Any]) -> dict[str, list[Row]]:
    """Format 1 held the entrants in the set-up, and gave every pairing the same rounds."""
    entrants, labels, gauntlet = [], [], setup["gauntlet"]
    for place, facts in enumerate(setup.pop("entrants")):
        label, content_hash = facts.pop("label"), facts.pop("fingerprint")
        key = f"{text_key(label, content_hash):016x}"
        entrants.append((key, label, content_hash, setup["created"], place, json.dumps(facts)))
        labels.append(label)
    players = setup["game"]["players"]
    wave = [
        (sorted(group, key=labels.__getitem__), 0, setup["rounds"])
        for group in itertools.combinations(range(len(labels)), players)
        if players == 1 or not gauntlet or any(labels[index] in gauntlet for index in group)
    ]
    setup["hypothesis"] = hypothesis = setup.pop("question")
    setup["schedule"] = "sequential" if hypothesis else "gauntlet" if gauntlet else "round-robin"
    del setup["name"]
    return {
        "setups": [(json.dumps(setup),)],
        "entrants": entrants,
        "waves": [(0, json.dumps(wave))],
    }
