"""Standings as terminal tables, Markdown or CSV. Names stay plain text in all three."""

import csv
import io
import re
import shutil
from dataclasses import asdict

from rich.cells import cell_len

from arena.results.standings import Record, Standing, Summary
from arena.text import Table, number, one_line, table_text

_TIED = "="
_PIPED_WIDTH = 160


def headline(result: Summary) -> str:
    noun = "episode" if result.players == 1 else "game"
    count = f"{result.games:,}"
    if result.games < result.planned_games:
        count += f" of {result.planned_games:,}"
    noun += "" if count == "1" else "s"
    repeats = f" ({result.distinct_games:,} distinct)" * (result.distinct_games < result.games)
    return f"{result.run}: {count} {noun} of {result.game}{repeats}, seed {result.seed}"


def standings_table(result: Summary) -> Table:
    rows = [_columns(result, rank, each) for rank, each in enumerate(result.standings, 1)]
    header = list(dict.fromkeys(name for row in rows for name in row))
    header.sort(key=lambda name: name == "Forfeits")
    tied = any(each.clear_of_next is False for each in result.standings)
    return Table(
        [name.strip() for name in header],
        [[row.get(name, "") for name in header] for row in rows],
        [index for index, name in enumerate(header) if name in ("#", "Agent", "Forfeits")],
        note=f"{_TIED} These games cannot separate this agent from the next." if tied else "",
    )


def _columns(result: Summary, rank: int, standing: Standing) -> dict[str, str]:
    """Trailing spaces keep apart columns with the same heading."""
    columns = {"Agent": standing.agent}
    if len(result.standings) > 1:
        columns = {"#": f"{rank}{_TIED if standing.clear_of_next is False else ''}", **columns}
    if result.players == 1:
        columns["Mean score"] = number(standing.mean_score)
        columns["95% interval "] = f"{number(standing.score_low)} to {number(standing.score_high)}"
    if standing.rating is not None:
        low, high = standing.rating_low or 0, standing.rating_high or 0
        columns["Rating"] = f"{round(standing.rating):+d}"
        columns["95% interval"] = f"{round(low):+d} to {round(high):+d}"
    columns["Games" if result.players == 2 else "Episodes"] = f"{standing.games:,}"
    if standing.wins is not None:
        results = {"Won": standing.wins, "Drawn": standing.draws, "Lost": standing.losses}
        columns |= {name: f"{count:,}" for name, count in results.items()}
    columns |= {f"{name}  ": number(mean) for name, mean in standing.stats.items()}
    if standing.forfeits:
        reasons = standing.forfeit_reasons.items()
        columns["Forfeits"] = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
    return columns


def records_by_rival(result: Summary) -> dict[tuple[str, str], Record]:
    records = {}
    for group in result.pairings:
        records[group.a, group.b] = record = Record(group.wins, group.draws, group.losses)
        records[group.b, group.a] = record.flipped()
    return records


def crosstable(result: Summary, by_rank: bool = False) -> Table:
    """`by_rank` heads the columns with ranks instead of names, to save width."""
    agents = [standing.agent for standing in result.standings]
    ranks = [str(rank) for rank in range(1, len(agents) + 1)]
    records = records_by_rival(result)
    rows = [
        [
            f"{rank} {agent}" if by_rank else agent,
            *(str(records.get((agent, b), "")) for b in agents),
        ]
        for rank, agent in zip(ranks, agents, strict=True)
    ]
    title = "Wins-draws-losses of each row against each column"
    return Table(["", *(ranks if by_rank else agents)], rows, title=title)


def details(result: Summary) -> list[Table]:
    """Results by seat, or a lone agent's score distribution."""
    if result.score_quantiles:
        scores = [number(score) for score in result.score_quantiles.values()]
        return [Table(list(result.score_quantiles), [scores], (), title="Scores")]
    rows = [
        [seat, *(f"{count:,}" for count in vars(record).values())]
        for seat, record in zip(("First", "Second"), result.by_seat, strict=False)
    ]
    return [Table(["Seat", "Won", "Drawn", "Lost"], rows)] if rows else []


def as_text(result: Summary) -> str:
    parts = [one_line(headline(result)), table_text(standings_table(result))]
    if len(result.standings) > 1:
        parts.append(_fitting_crosstable(result))
    return "\n\n".join(
        [*parts, *map(table_text, details(result)), *map(one_line, result._conclusions())]
    )


def _fitting_crosstable(result: Summary) -> str:
    width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    for by_rank in (False, True):
        text = table_text(crosstable(result, by_rank))
        if max(map(cell_len, text.splitlines()[1:])) <= width:
            return text
    return "The crosstable is too wide for this window; `arena show --format markdown` has it."


def as_markdown(result: Summary) -> str:
    cross = [crosstable(result)] if len(result.standings) > 1 else []
    tables = map(_table_markdown, [standings_table(result), *cross, *details(result)])
    return "\n\n".join([_escaped(headline(result)), *tables, *map(_escaped, result._conclusions())])


def _table_markdown(table: Table) -> str:
    rule = [":--" if index in table.text_columns else "--:" for index in range(len(table.header))]
    rows = [map(_escaped, table.header), rule, *(map(_escaped, row) for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, [table.title, body, table.note]))


def _escaped(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"([\\`*_\[\]|~$])", r"\\\1", text)
    # What would open a heading or a list at the start of a line, or become a link anywhere.
    return re.sub(r"^(?=#+ |[-+] )|(?=://)|(?<=www)(?=\.)", r"\\", text)


def as_csv(result: Summary) -> str:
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
