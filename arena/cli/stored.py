"""`arena show`, `arena export`, `arena analyse`, `arena report` and `arena remove`."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import arena
from arena.cli.shared import Anchor, Jobs, Json, RunName, printer
from arena.terminal import notice

Kind = Annotated[
    Literal["run", "model", "experiment"] | None, Option(help="Which, if several have this name.")
]


def show(
    run: RunName = None,
    form: Annotated[
        Literal["table", "markdown", "csv"] | None, Option("--format", help="[default: table]")
    ] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="One agent's results, failures and log instead.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="Count only the games whose stats meet it: 'size<20'."),
    ] = None,
    anchor: Anchor = None,
    as_json: Json = None,
) -> None:
    """Print a stored run's standings."""
    from arena.results import formats

    if agent is not None:
        if form not in (None, "table"):
            raise arena.InputError(f"--agent prints text or --json, not {form}")
        if where:
            raise arena.InputError("give --agent or --where, not both")
        printer(as_json)(arena.show(run, agent=agent, anchor=anchor))
        return
    result = arena.show(run, anchor=anchor, where=where)
    if form is None or as_json:
        printer(as_json)(result)
    elif not isinstance(result, arena.Result):
        raise arena.InputError("an experiment prints as text or --json, and takes no --format")
    else:
        writers = {"table": formats.as_text, "markdown": formats.as_markdown, "csv": formats.as_csv}
        text = writers[form](result)
        if form == "csv":
            _use_utf8_if_needed(text)
        print(text)


def _use_utf8_if_needed(text: str) -> None:
    """Windows redirects in a code page that lacks some letters. Excel needs a byte-order mark."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        try:
            text.encode(sys.stdout.encoding)
        except UnicodeEncodeError:
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
            sys.stdout.write("\N{BYTE ORDER MARK}")


def export(run: RunName = None) -> None:
    """Print every game of a run, one JSON line each."""
    for line in arena.export(run):
        print(json.dumps(line))


def analyse(
    run: RunName = None,
    number: Annotated[
        str | None, Argument(help="A game's number or id in `arena export`. [default: all]")
    ] = None,
    nodes: Annotated[
        int | None, Option(help="Positions to search in each game. [default: more for fewer games]")
    ] = None,
    jobs: Jobs = None,
    as_json: Json = None,
) -> None:
    """Find the moves that gave away a win or a draw."""
    show = printer(as_json)
    show(arena.analyse(run, number, nodes=nodes, jobs=jobs))


def remove(
    name: Annotated[str, Argument(help="A run, a model or an experiment.")],
    kind: Kind = None,
) -> None:
    """Delete a run, a model or an experiment."""
    notice(f"Removed the {arena.remove(name, kind=kind)} {name}.")


def report(
    run: Annotated[
        str | None, Argument(help="A run, a model or an experiment. [default: the latest run]")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write it. [default: RUN.html]")
    ] = None,
    replays: Annotated[
        int | None,
        Option(metavar="N", help="The most games to embed. [default: all of a board game's]"),
    ] = None,
    anchor: Anchor = None,
    kind: Kind = None,
    public: Annotated[
        bool, Option("--public", help="A page to post: pseudonyms, and no logs or source lines.")
    ] = False,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="One entrant's private page, with its own logs.")
    ] = None,
    private: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write every entrant's private page there.")
    ] = None,
) -> None:
    """Write a run's standings, charts and replays as one offline HTML page."""
    arena.report(
        run,
        out,
        replays=replays,
        anchor=anchor,
        kind=kind,
        public=public,
        agent=agent,
        private=private,
    )
