"""`arena list`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

import arena
from arena.api.listing import Entry, Kind
from arena.text import Table, number, one_line, table_text

_COLUMNS: dict[Kind, tuple[str, ...]] = {
    "games": ("name", "summary"),
    "agents": ("name", "summary", "starters"),
    "models": ("name", "agent", "game", "steps", "score", "snapshots", "error"),
    "runs": ("name", "game", "agents", "games", "created"),
    "experiments": ("name", "game", "learners", "seeds", "created", "error"),
    "plugins": ("name", "package", "version", "games", "agents", "commands", "error"),
}
_HEADINGS = {"starters": "Starter models", "score": "Validation score"}


def list_(
    kind: Annotated[Kind | None, Argument(help="[default: games and agents]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List what is installed or stored."""
    kinds: list[Kind] = [kind] if kind else ["games", "agents"]
    entries = {each: arena.listing(each) for each in kinds}
    if as_json:
        print(json.dumps(entries[kind] if kind else entries))
    else:
        print("\n\n".join(_table(*listed) for listed in entries.items()))


def _table(kind: Kind, entries: list[Entry]) -> str:
    if not entries:
        return f"There are no {kind} yet."
    columns = [key for key in _COLUMNS[kind] if any(_cell(each.get(key)) for each in entries)]
    headings = _HEADINGS | {"name": kind[:-1].capitalize()}
    # Below the table, since a column of install commands would double its width.
    needs = [
        f"{each['name']} needs: {_cell(each['missing'])}" for each in entries if each.get("missing")
    ]
    return table_text(
        Table(
            [headings.get(key, key.capitalize()) for key in columns],
            [[_cell(each.get(key)) for key in columns] for each in entries],
            text_columns=range(len(columns)),
            note="\n".join(["", *map(one_line, needs)]),
        )
    )


def _cell(value: Any) -> str:
    if isinstance(value, list):
        shown = value if len(value) <= 8 else [*value[:3], f"{len(value) - 3} more"]
        return ", ".join(map(str, shown))
    if isinstance(value, int | float):
        return number(value)
    return value or ""
