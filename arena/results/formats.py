"""Results as a terminal table, Markdown or CSV. Names stay plain text in all three."""

import csv
import io
import re
import shutil
from dataclasses import asdict

from rich.cells import cell_len

from arena.results import tables
from arena.results.grid import Grid, grid_text, one_line
from arena.results.result import Comparison, Result

_PIPED_WIDTH = 160


def as_text(result: Result) -> str:
    parts = [one_line(tables.headline(result)), grid_text(tables.standings(result))]
    if len(result.standings) > 1:
        parts.append(_fitting_crosstable(result))
    return "\n\n".join(
        [*parts, *map(grid_text, tables.details(result)), *map(one_line, _verdict(result))]
    )


def _verdict(result: Result) -> list[str]:
    return [result.sentence] if isinstance(result, Comparison) else []


def _fitting_crosstable(result: Result) -> str:
    width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    for by_rank in (False, True):
        text = grid_text(tables.crosstable(result, by_rank))
        if max(map(cell_len, text.splitlines()[1:])) <= width:
            return text
    return "The crosstable is too wide for this window; `arena show --format markdown` has it."


def as_markdown(result: Result) -> str:
    crosstable = [tables.crosstable(result)] if len(result.standings) > 1 else []
    grids = map(_grid_markdown, [tables.standings(result), *crosstable, *tables.details(result)])
    return "\n\n".join(
        [_escaped(tables.headline(result)), *grids, *map(_escaped, _verdict(result))]
    )


def _grid_markdown(grid: Grid) -> str:
    rule = [":--" if index in grid.text_columns else "--:" for index in range(len(grid.header))]
    rows = [map(_escaped, grid.header), rule, *(map(_escaped, row) for row in grid.rows)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, [grid.title, table, grid.note]))


def _escaped(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text)
    # What would open a heading or a list at the start of a line, or become a link anywhere.
    return re.sub(r"^(?=#+ |[-+] )|(?=://)|(?<=www)(?=\.)", r"\\", text)


def as_csv(result: Result) -> str:
    """The standings, with a column for each stat and each reason for a forfeit."""
    rows = []
    for standing in result.standings:
        row = asdict(standing)
        row |= {f"forfeits_{why}": count for why, count in row.pop("forfeit_reasons").items()}
        row |= {f"stats_{one_line(name)}": mean for name, mean in row.pop("stats").items()}
        # A spreadsheet would run a name like `=cmd()` as a formula.
        row["agent"] = re.sub(r"^(?=\s*[=+\-@])", "'", one_line(standing.agent))
        rows.append(row)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    output = io.StringIO()
    writer = csv.DictWriter(output, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue().rstrip("\n")
