"""Names drawn by chance, and the key that keeps them the same from one page to the next."""

import csv
import io
import itertools
import re
import secrets
from collections.abc import Iterator
from pathlib import Path

import filelock

from arena.errors import ArenaError, InputError
from arena.files import MAX_TEXT_BYTES, read_bytes, write_whole

_ADJECTIVES = """
    Amber Arctic Azure Bronze Cedar Cobalt Copper Coral Cosmic Crimson Desert Dusky Emerald Forest
    Frosty Golden Granite Harbour Indigo Island Ivory Jade Lilac Lunar Maple Marble Meadow Misty
    Ochre Polar Prairie River Russet Saffron Silver Solar Stormy Teal Tidal Velvet
""".split()  # noqa: SIM905
_ANIMALS = """
    Badger Beaver Bison Condor Crane Dolphin Eagle Egret Elk Falcon Finch Fox Gazelle Gecko Hare
    Heron Ibex Jaguar Kestrel Koala Lark Lemur Lynx Marten Moose Narwhal Newt Ocelot Orca Osprey
    Otter Owl Panda Puffin Raven Salmon Seal Stork Tiger Wren
""".split()  # noqa: SIM905
_HEADER = ["pseudonym", "agent"]


def key_file(home: Path, run: str) -> Path:
    return home / "pseudonyms" / f"{run}.csv"


def pseudonyms(key: Path, labels: list[str]) -> dict[str, str]:
    """By label. New labels are added to the key, and those that have left keep their rows."""
    try:
        key.parent.mkdir(mode=0o700, exist_ok=True)
        with filelock.FileLock(key.parent / ".lock"):
            given = _read(key) if key.exists() else {}
            if new := [label for label in labels if label not in given]:
                given |= zip(new, _unused({*given.values(), *labels}), strict=False)
                _write(key, given)
    except OSError as error:
        raise ArenaError(f"cannot write {key}: {error.strerror}") from error
    return {label: given[label] for label in labels}


def _unused(taken: set[str]) -> Iterator[str]:
    for lap in itertools.count(1):
        number = f" {lap}" if lap > 1 else ""
        names = [f"{a} {b}{number}" for a, b in itertools.product(_ADJECTIVES, _ANIMALS)]
        secrets.SystemRandom().shuffle(names)
        yield from (name for name in names if name not in taken)


def _read(key: Path) -> dict[str, str]:
    try:
        text = read_bytes(key, MAX_TEXT_BYTES).decode("utf-8-sig")
        header, *rows = filter(None, csv.reader(io.StringIO(text, newline="")))
        given = {label.removeprefix("'"): name for name, label in rows if name.strip()}
        if header != _HEADER or len({*given.values()}) < len(rows):
            raise ValueError
    except (ValueError, csv.Error):
        raise InputError(
            f"{key} is damaged: it needs the columns {','.join(_HEADER)}, and each name once. "
            "Restore it, or delete it to give everyone a new pseudonym"
        ) from None
    return given


def _write(key: Path, given: dict[str, str]) -> None:
    # A spreadsheet would run a name like `=cmd()` as a formula, and needs the mark to read UTF-8.
    rows = [(name, re.sub(r"^(?=\s*[=+\-@'])", "'", label)) for label, name in given.items()]
    text = io.StringIO()
    csv.writer(text).writerows([_HEADER, *rows])
    write_whole(key, text.getvalue().encode("utf-8-sig"))
