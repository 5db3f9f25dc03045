"""`arena collect`."""

from typing import Annotated

from typer import Argument, Option

import arena
from arena.cli.shared import Json, printer


def collect(
    download: Annotated[
        str, Argument(help="From Canvas, Moodle or Gradescope, or a folder of repositories.")
    ],
    into: Annotated[
        str, Option(metavar="FOLDER", help="The class's folder: a new one, or one to update.")
    ],
    due: Annotated[
        str | None, Option(metavar="TIME", help="Gradescope entries after this are late.")
    ] = None,
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="The most that one entry holds. [default: 256MB]")
    ] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of file names not in UTF-8. [default: cp437]"),
    ] = None,
    as_json: Json = None,
) -> None:
    """Sort a course's zip or folder into one folder for each entrant."""
    show = printer(as_json)
    show(arena.collect(download, into, due=due, max_size=max_size, encoding=encoding))
