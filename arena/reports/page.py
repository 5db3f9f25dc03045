"""Fills a template, and puts the styles and scripts into the page itself."""

import base64
import hashlib
from importlib import metadata, resources
from typing import Any

import jinja2
from markupsafe import Markup

from arena.reports import wording
from arena.reports.charts import Axis
from arena.reports.paths import PathShortener
from arena.results.grid import number
from arena.terminal import printable

SIGNATURE = '<meta name="generator" content="arena report">'
"""Marks a file as one that a new report may replace."""

_STYLES = ("page.css", "charts.css", "standings.css", "panels.css", "replay.css")
# They become one module, so each can use what those before it declare.
_SCRIPTS = ("page.js", "crosstable.js", "games.js", "replay.js", "panels.js")


def render(template: str, shorten: PathShortener, **context: Any) -> str:
    """Whatever a template writes is escaped, and loses its control codes and absolute paths."""

    def tidy(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tidy(each) for key, each in value.items()}
        if isinstance(value, list) and value and isinstance(value[0], str | dict):
            return [tidy(each) for each in value]
        if isinstance(value, str) and not isinstance(value, Markup):
            return printable(shorten(value.replace("\r\n", "\n")))
        return value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.reports"),
        autoescape=True,
        finalize=tidy,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"number": number, "tidy": tidy, **wording.FILTERS}
    environment.globals["Axis"] = Axis
    script = _assets(_SCRIPTS)
    return environment.get_template(template).render(
        signature=Markup(SIGNATURE),
        version=metadata.version("game-ai-arena"),
        styles=_assets(_STYLES),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **context,
    )


def _assets(names: tuple[str, ...]) -> Markup:
    folder = resources.files("arena.reports") / "assets"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))
