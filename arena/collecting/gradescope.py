"""Reads the list of submissions in a Gradescope export."""

import contextlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import yaml

from arena.errors import InputError
from arena.files import decode_text
from arena.loading.archives import Member, Refused

METADATA = "submission_metadata.yml"
_MOST_BYTES = 2**30  # It holds the autograder's output for every attempt.
# Some exports end the document part-way, and carry on.
_DOCUMENT_MARK = re.compile(r"^(---|\.\.\.)[ \t]*$", re.MULTILINE)
# It makes no objects, so Ruby's tags are harmless, and an id keeps its leading zeros.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Metadata:
    names: list[str]
    ids: list[str]
    accounts: list[str]
    time: datetime | None


def read_metadata(file: Member) -> dict[str, Metadata]:
    """By the name of each submission's folder."""
    if file.kind != "file" or file.size > _MOST_BYTES:
        raise InputError(f"{METADATA} is not a plain file of at most {_MOST_BYTES // 2**30} GB")
    try:
        text = decode_text(b"".join(file.chunks()), METADATA)
        listed = yaml.load(_DOCUMENT_MARK.sub("", text), _LOADER) or {}
    except Refused as error:
        raise InputError(f"{METADATA} {error}") from error
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        reason = getattr(error, "problem", None) or getattr(error, "reason", "not YAML")
        raise InputError(f"{METADATA}{place}: {reason}") from error
    if not (isinstance(listed, dict) and all(isinstance(each, dict) for each in listed.values())):
        raise InputError(f"{METADATA} does not list submissions as Gradescope does")
    return {folder: _metadata(each) for folder, each in listed.items()}


def _metadata(submission: dict[str, Any]) -> Metadata:
    names, ids, accounts = [], [], []
    for person in _field(submission, "submitters") or []:
        name, id_, email = (_text(person, key) for key in ("name", "sid", "email"))
        if account := email.lower() or id_ or name:
            names.append(name or email or id_)
            ids.append(id_ or email)
            accounts.append(account)
    return Metadata(names, [*filter(None, ids)], accounts, _time(_text(submission, "created_at")))


def _field(table: object, key: str) -> Any:
    """Ruby writes a key with a colon before it."""
    return table.get(f":{key}", table.get(key)) if isinstance(table, dict) else None


def _text(table: object, key: str) -> str:
    value = _field(table, key)
    if not isinstance(value, str) or value in ("~", "null"):
        return ""
    return unicodedata.normalize("NFC", " ".join(value.split()))


def _time(text: str) -> datetime | None:
    """As in `2025-03-01 23:59:07.938335000 Z`."""
    with contextlib.suppress(ValueError):
        time = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", text))
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None
