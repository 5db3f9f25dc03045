"""`arena report`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import arena
from arena.cli.shared import Anchor


def report(
    run: Annotated[
        str | None, Argument(help="A stored run, or a model. [default: the latest run]")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write it. [default: RUN.html]")
    ] = None,
    replays: Annotated[
        int | None, Option(metavar="N", help="The most games to embed. [default: 40]")
    ] = None,
    anchor: Anchor = None,
    kind: Annotated[
        Literal["run", "model"] | None, Option(help="Which, if both have this name.")
    ] = None,
) -> None:
    """Write a run's standings, charts and replays as one offline HTML page."""
    arena.report(run, out, replays=replays, anchor=anchor, kind=kind)
