"""Standings as terminal tables, Markdown or CSV. Names stay plain text in all three."""

import csv
import io
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len

from arena.results.standings import Record, Standing, Summary
from arena.results.stats.means import ENOUGH_ROUNDS
from arena.store.names import NOT_STORED
from arena.terminal import shell_words
from arena.text import Table, number, one_line, table_text

_TIED = "="
_TOO_FEW = "too few games"
_RESULTS = ("Won", "Drawn", "Lost")
_PIPED_WIDTH = 160
SEAT_NAMES = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth")


def headline(result: Summary) -> str:
    noun = "episode" if result._group_size == 1 else "game"
    count = f"{result.games:,}"
    if result.games < result.planned_games:
        count += f" of {result.planned_games:,}"
    noun += "" if count == "1" else "s"
    repeats = f" ({result.distinct_games:,} distinct)" * (result.distinct_games < result.games)
    where = f" where {result.where}" if result.where else ""
    return f"{result.run}: {count} {noun} of {result.game}{repeats}{where}, seed {result.seed}"


def standings_table(result: Summary) -> Table:
    ranked = zip(shared_ranks(result), result.standings, strict=True)
    rows = [_columns(result, rank, each) for rank, each in ranked]
    header = list(dict.fromkeys(name for row in rows for name in row))
    header.sort(key=lambda name: name == "Forfeits")
    return Table(
        [name.strip() for name in header],
        [[row.get(name, "") for name in header] for row in rows],
        [index for index, name in enumerate(header) if name in ("#", "Agent", "Forfeits")],
        note=standings_note(result, result.standings),
    )


def schedule_notes(result: Summary) -> list[str]:
    """How to read standings that are not those of a two-player round robin."""
    notes = []
    if result.schedule == "knockout" and not result.where:
        notes.append("Agents rank by the stage that they reached.")
    if result.schedule == "adaptive" and result._group_size == 1:
        notes.append("Each agent played seeds of its own.")
    elif result.schedule in ("swiss", "adaptive") and _met_different_rivals(result):
        notes.append("Agents met different rivals. Ratings allow for that, and the counts do not.")
    if result.schedule == "gauntlet" and result.rank == "score" and result._group_size > 1:
        notes.append("The --gauntlet agent met other rivals than the rest, so its mean is no rank.")
    if result._group_size > 2:
        notes.append("Won, Drawn and Lost compare the agent with each rival in each game.")
    return notes


def _met_different_rivals(result: Summary) -> bool:
    """False if every agent had a seat in every game."""
    return result.games > 0 and len(result.standings) > result._group_size


def standings_note(result: Summary, standings: Sequence[Standing]) -> str:
    """For a table of these rows."""
    notes = schedule_notes(result)
    if any(each.clear_of_next is False for each in standings):
        notes.append(f"{_TIED} These games cannot separate this agent from the next.")
    if any(each.never_moved for each in standings):
        notes.append("An agent that never made a legal move ranks below all that did.")
    return "\n".join(filter(None, [*notes, _forfeits_note(result)]))


def _shows_scores(result: Summary) -> bool:
    return result._group_size == 1 or result.rank == "score"


def _forfeits_note(result: Summary) -> str:
    if not (_shows_scores(result) and any(each.forfeits for each in result.standings)):
        return ""
    rival = ", and gives the rival its highest" * (result._group_size == 2)
    return f"In these means a forfeit counts as the run's lowest score{rival}."


def has_score_interval(result: Summary, standing: Standing) -> bool:
    """A few rounds say little of what else might be scored."""
    return min(result.rounds, standing.games // result._group_size) >= ENOUGH_ROUNDS


def _columns(result: Summary, rank: int, standing: Standing) -> dict[str, str]:
    """A trailing space keeps a game's stat apart from a column with the same heading."""
    columns = {"Agent": standing.agent}
    if len(result.standings) > 1:
        columns = {"#": f"{rank}{_TIED if standing.clear_of_next is False else ''}", **columns}
    scored = _shows_scores(result)
    if scored:
        interval = f"{number(standing.score_low)} to {number(standing.score_high)}"
        columns["Mean score"] = number(standing.mean_score)
        columns["95% interval"] = interval if has_score_interval(result, standing) else _TOO_FEW
    if result.rated:
        rating, low, high = (
            f"{round(each or 0):+d}"
            for each in (standing.rating, standing.rating_low, standing.rating_high)
        )
        cells = ("-", "-") if standing.never_moved else (rating, f"{low} to {high}")
        headings = "Rating", "Rating interval" if scored else "95% interval"
        columns |= dict(zip(headings, cells, strict=True))
    columns["Episodes" if result._group_size == 1 else "Games"] = f"{standing.games:,}"
    if result._group_size > 2:
        share = (standing.first_places or 0) / max(standing.games, 1)
        columns["First"] = f"{standing.first_places or 0:,} ({share:.0%})"
        columns["Mean place"] = f"{standing.mean_place:.2f}" if standing.games else "-"
    if standing.wins is not None:
        # With one player these compare scores, and are not the game's own wins.
        names = ("Ahead", "Level", "Behind") if result._group_size == 1 else _RESULTS
        counts = standing.wins, standing.draws, standing.losses
        columns |= {name: f"{count:,}" for name, count in zip(names, counts, strict=True)}
    columns |= {f"{name} ": number(mean) for name, mean in standing.stats.items()}
    if standing.forfeits:
        reasons = [f"{count:,} {reason}" for reason, count in standing.forfeit_reasons.items()]
        columns["Forfeits"] = ", ".join(reasons) + "; no legal move" * standing.never_moved
    return columns


def records_by_rival(result: Summary) -> dict[tuple[str, str], Record]:
    records = {}
    for pair in result.pairings:
        records[pair.a, pair.b] = record = Record(pair.wins, pair.draws, pair.losses)
        records[pair.b, pair.a] = record.flipped()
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
    if result._group_size == 1:
        title = "Episodes in which each row is ahead of, level with and behind each column"
    return Table(["", *(ranks if by_rank else agents)], rows, title=title)


def details(result: Summary) -> list[Table]:
    """Results by seat, or a lone agent's score distribution."""
    if quantiles := result.score_quantiles:
        scores = [number(score) for score in quantiles.values()]
        table = Table(list(quantiles), [scores], (), title="Scores")
        return [table] if quantiles["min"] < quantiles["max"] else []
    rows = [
        [seat, *(f"{count:,}" for count in vars(record).values())]
        for seat, record in zip(SEAT_NAMES, result.by_seat, strict=False)
    ]
    return [Table(["Seat", *_RESULTS], rows)] if rows else []


def remarks(result: Summary) -> list[str]:
    """Sentences to print below the tables."""
    sentences = []
    quantiles = result.score_quantiles
    constant = quantiles["max"] if quantiles and quantiles["min"] == quantiles["max"] else None
    if constant is not None and result.cut_short == result.games:
        sentences.append(
            f"Every episode reached the game's limit, which caps it at {number(constant)}."
        )
    else:
        if constant is not None and result.games > 1:
            sentences.append(f"Every episode scored {number(constant)}.")
        if result.cut_short:
            noun = "episodes" if result._group_size == 1 else "games"
            sentences.append(f"The game's limit cut short {result.cut_short:,} of the {noun}.")
    if quantiles and result.run != NOT_STORED:
        sentences.append(f"To watch one: arena replay {shell_words(result.run)}")
    return [*sentences, *result._conclusions()]


def as_text(result: Summary) -> str:
    parts = [one_line(headline(result)), table_text(standings_table(result))]
    if matches := result._matches():
        parts.append(table_text(matches))
    elif result.pairings:
        parts.append(_fitting_crosstable(result))
    return "\n\n".join([*parts, *map(table_text, details(result)), *map(one_line, remarks(result))])


def _fitting_crosstable(result: Summary) -> str:
    width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    may_fit = len(result.standings) < width  # A large one is slow to make.
    for by_rank in (False, True) if may_fit else ():
        text = table_text(crosstable(result, by_rank))
        if max(map(cell_len, text.splitlines()[1:])) <= width:
            return text
    return "The crosstable is too wide for this window; `arena show --format markdown` has it."


def as_markdown(result: Summary) -> str:
    cross = [result._matches() or crosstable(result)] if result.pairings else []
    tables = map(_table_markdown, [standings_table(result), *cross, *details(result)])
    return "\n\n".join([_escaped(headline(result)), *tables, *map(_escaped, remarks(result))])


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


def shared_ranks(result: Summary) -> list[int]:
    """Marks must not depend on the order of agents with equal figures, or with no legal move."""
    figures = [
        None if each.never_moved else (each.rating, each.mean_score) for each in result.standings
    ]
    ranks: list[int] = []
    for index, own in enumerate(figures):
        level = index and own == figures[index - 1] and result.schedule != "knockout"
        ranks.append(ranks[-1] if level else index + 1)
    return ranks


def as_csv(result: Summary) -> str:
    """The standings, with a column for each stat and each reason for a forfeit."""
    return csv_text(csv_rows(result))


def csv_rows(result: Summary) -> list[dict[str, Any]]:
    rows, is_class = [], any(each.student for each in result.standings)
    for rank, standing in zip(shared_ranks(result), result.standings, strict=True):
        row = asdict(standing)
        student = row.pop("student") or {"name": standing.agent, "id": None, "late": None}
        row = {"rank": rank, **student, **row} if is_class else row
        if is_class and standing.never_moved:  # Its wins are only its rivals' earlier failures.
            row |= dict.fromkeys(("rating", "rating_low", "rating_high"))
        if result._group_size < 3:
            del row["first_places"], row["mean_place"]
        row |= {f"forfeits_{why}": count for why, count in row.pop("forfeit_reasons").items()}
        row |= {f"stats_{one_line(name)}": mean for name, mean in row.pop("stats").items()}
        rows.append(row)
    return rows


def csv_text(rows: list[dict[str, Any]]) -> str:
    for row in rows:
        for column in filter(row.get, ("agent", "name", "id")):
            # A spreadsheet would run a name like `=cmd()` as a formula.
            row[column] = re.sub(r"^(?=\s*[=+\-@])", "'", one_line(row[column]))
    columns = list(dict.fromkeys(name for row in rows for name in row))
    columns.sort(key=lambda name: name == "never_moved")
    output = io.StringIO()
    writer = csv.DictWriter(output, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue().rstrip("\n")
