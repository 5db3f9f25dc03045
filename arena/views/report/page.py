"""Fills a template, and puts the styles and scripts into the page itself."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from datetime import datetime
from importlib import metadata, resources
from typing import Any

import jinja2
from markupsafe import Markup

from arena.engine.agent import cause_of
from arena.results.formats import SEAT_NAMES, schedule_notes
from arena.results.standings import Record
from arena.terminal import printable
from arena.text import number
from arena.views.report.charts import Axis
from arena.views.report.names import address
from arena.views.report.paths import PathShortener

SIGNATURE = '<meta name="generator" content="arena report">'
"""Marks a file as one that a new report may replace."""

_PACKAGE = "arena.views.report"
STYLES = ("page.css", "charts.css", "standings.css", "bracket.css", "panels.css", "replay.css")
# They become one module, so each can use what those before it declare.
_SCRIPTS = (
    "page.js",
    "find.js",
    "crosstable.js",
    "games.js",
    "boards.js",
    "player.js",
    "mistakes.js",
    "replay.js",
    "panels.js",
)


def render(template: str, shorten: PathShortener, **context: Any) -> str:
    """One page, with its styles and scripts in it."""
    script = joined_assets(_SCRIPTS)
    return (
        templates(shorten, address)
        .get_template(template)
        .render(
            signature=Markup(SIGNATURE),
            styles=joined_assets(STYLES),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            **context,
        )
    )


def templates(
    shorten: Callable[[str], str], address: Callable[..., str], *packages: str
) -> jinja2.Environment:
    """Whatever a template writes is escaped, and loses its control codes and absolute paths.

    `address` makes the links to agents, pairings and games. `packages` have further templates.
    """

    def tidy(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tidy(each) for key, each in value.items()}
        if isinstance(value, list) and value and isinstance(value[0], str | dict):
            return [tidy(each) for each in value]
        if isinstance(value, str) and not isinstance(value, Markup):
            return printable(shorten(value.replace("\r\n", "\n")))
        return value

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*map(jinja2.PackageLoader, (*packages, _PACKAGE))]),
        autoescape=True,
        auto_reload=False,
        finalize=tidy,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"number": number, "tidy": tidy, **_FILTERS}
    environment.globals |= {
        "Axis": Axis,
        "address": lambda kind, *names: address(kind, *map(tidy, names)),
        "SEAT_NAMES": SEAT_NAMES,
        "schedule_notes": schedule_notes,
        "version": metadata.version("game-ai-arena"),
    }
    return environment


def joined_assets(names: Iterable[str], package: str = _PACKAGE) -> Markup:
    folder = resources.files(package) / "assets"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def grouped(count: int) -> str:
    return f"{count:,}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.15g} {noun}{'' if count == 1 else 's'}"


def signed(rating: float) -> str:
    return f"{round(rating):+,}".replace("-", "\N{MINUS SIGN}") if round(rating) else "0"


def share(record: Record) -> float:
    """The share of the points, a draw being half a win."""
    games = record.wins + record.draws + record.losses
    return (record.wins + record.draws / 2) / games if games else 0.5


def percent(fraction: float) -> int:
    """0 and 100 are kept for clean sweeps."""
    nearest = round(round(100 * fraction, 9))  # So that two rivals' halves round to a sum of 100.
    return nearest if fraction in (0, 1) else min(max(nearest, 1), 99)


def duration(seconds: float) -> str:
    units = (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3), ("µs", 1e-6))
    name, size = next((unit for unit in units if seconds >= unit[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {name}"


def day(timestamp: str) -> str:
    moment = datetime.fromisoformat(timestamp)
    return f"{moment.day} {moment:%B %Y}"


_FILTERS: dict[str, Callable[..., object]] = {
    function.__name__: function
    for function in (grouped, counted, signed, share, percent, duration, day, cause_of)
}
