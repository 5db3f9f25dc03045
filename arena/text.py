"""Numbers and tables as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from arena.terminal import printable


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)
    """These align left, and the others right."""
    title: str = ""
    note: str = ""


def table_text(table: Table) -> str:
    """Columns are never cut to fit, since a shortened number would be a wrong one."""
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def pad(index: int, cell: str) -> str:
        room = " " * (widths[index] - cell_len(cell))
        return cell + room if index in table.text_columns else room + cell

    lines = ["  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows]
    return "\n".join(filter(None, [one_line(table.title), *lines, table.note]))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def number(value: float | None) -> str:
    """About four significant digits, with no exponent in the usual range."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
