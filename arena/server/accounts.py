"""Invitations and house bots."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arena.collecting.labels import Labels, folded
from arena.errors import InputError
from arena.loading.recipes import Entrant
from arena.server.records import Account, Records, hash_token, new_token
from arena.terminal import printable

MAX_ACCOUNTS, MAX_NAME = 500, 100
ORGANISER = "organiser"
# As in `Ann <ann@example.org>`, or `Lee, Ann,20231234` from a CSV file.
_ID_IN_TEXT = re.compile(
    r"""[<(]?([^\s<>(),;"]+@[^\s<>(),;"]+\.\w+)[>)]?"""
    r"""|(?:^|[,;])\s*"?([a-zA-Z]*\d{3,}[a-zA-Z]?)"?\s*(?=[,;]|$)"""
)


@dataclass(frozen=True)
class Invitation:
    name: str
    token: str
    link: str
    label: str | None
    """What the standings call them. None for the organiser."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def read_names(lines: Iterable[str]) -> list[tuple[str, str | None]]:
    """Each name and id. A name is public, so no id may be taken for a part of one."""
    people = []
    for line in lines:
        text = unicodedata.normalize("NFC", line).replace("\ufeff", "").replace("\u200b", "")
        cells = _cells(text)
        ids = [cell for cell in cells if any(c.isdigit() or c == "@" for c in cell)]
        if cells and ids == cells:
            ids.remove(min(cells, key=_likeness_to_id))
        name = printable(" ".join(cell for cell in cells if cell not in ids) or "".join(cells[:1]))
        if len(name) > MAX_NAME or len("".join(ids)) > MAX_NAME:
            raise InputError(f"'{name[:20]}...' is past the limit of {MAX_NAME} characters")
        if name:
            people.append((name, printable(" ".join(ids)) or None))
    if not people:
        raise InputError("give at least one name")
    return people


def _cells(line: str) -> list[str]:
    """Those pasted from a spreadsheet come with tabs between them."""
    cells = line.split("\t")
    if len(cells) == 1 and len(line) <= 4 * MAX_NAME and _ID_IN_TEXT.search(line):
        cells = [part.strip(' ,;"\r') for part in _ID_IN_TEXT.split(line) if part]
    return [" ".join(cell.split()) for cell in cells if cell.strip()]


def _likeness_to_id(cell: str) -> tuple[bool, float]:
    return "@" in cell, sum(map(str.isdigit, cell)) / len(cell)


def invite(records: Records, lines: Iterable[str], renew: bool = False) -> list[Invitation]:
    """All of them or none. With `renew`, someone who has been invited gets a new link."""
    accounts = records.accounts()
    known = {(folded(each.name), each.id): each for each in accounts if not each.house}
    labels, seen, invitations = Labels(each.label for each in accounts), set(), []
    for name, id_ in read_names(lines):
        if (key := (folded(name), id_)) in seen:
            raise InputError(f"{name} is listed twice; tell them apart by an initial or an id")
        seen.add(key)
        namesakes = [each for (other, _), each in known.items() if other == key[0]]
        account = known.get(key) or (namesakes[0] if id_ is None and namesakes else None)
        if account and not (renew and (key in known or len(namesakes) == 1)):
            raise InputError(
                f"{name} is already invited; renew their link, or if this is somebody else, "
                "add an initial or an id"
            )
        if account is None:
            _add(records, account := Account(labels.new(name), name, id_))
        invitations.append(renew_link(records, account))
    return invitations


def renew_link(records: Records, account: Account) -> Invitation:
    """The old link stops working, and so does every browser that signed in by it."""
    if account.removed:
        raise InputError(f"{account.name} has been removed; restore them first")
    token = new_token()
    records.update(account, token_hash=hash_token(token))
    return Invitation(account.name, token, _link(records, token), account.label)


def renew_organiser_link(records: Records) -> Invitation:
    token = new_token()
    records.set(ORGANISER, hash_token(token))
    return Invitation(ORGANISER, token, _link(records, token), None)


def add_house_bots(records: Records, entrants: Sequence[Entrant], folder: Path) -> None:
    """`folder` is where their paths start from."""
    for entrant in entrants:
        label, spec = entrant.info.label, entrant.info.spec
        if (account := records.account(label=label)) is None:
            _add(records, Account(label, label, house=True, spec=spec, folder=str(folder)))
        elif account.spec is None:
            raise InputError(f"another entrant is labelled '{label}'; use LABEL={spec}")
        else:
            records.update(account, spec=spec, folder=str(folder), removed=False)


def house_account(records: Records, name: str) -> Account:
    """For a house bot that the organiser uploads. The same name again is a new version of it."""
    name = read_names([name])[0][0]
    account = next((a for a in records.accounts(name=name, house=True) if a.spec is None), None)
    if account is None:
        label = Labels(each.label for each in records.accounts()).new(name)
        _add(records, account := Account(label, name, house=True))
    return records.update(account, removed=False)


def _add(records: Records, account: Account) -> None:
    if len(records.accounts(removed=False)) >= MAX_ACCOUNTS:
        raise InputError(f"a ladder holds at most {MAX_ACCOUNTS} entrants")
    records.add(account)


def _link(records: Records, token: str) -> str:
    """A browser sends nothing after the `#`, so no proxy can log the token."""
    return f"{records.setting('url')}/join#{token}"
