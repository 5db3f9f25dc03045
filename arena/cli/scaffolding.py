"""`arena new`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

import arena

_INSTALL = "pip install -e ./{0}"
_TRY_AGENT = ["arena check {game} {0}", "arena match {game} {0} {rival}"]
_NEXT_STEPS = {
    "game": [_INSTALL, "arena check {0}", "arena league {0} --games 4"],
    "agent": [_INSTALL, *_TRY_AGENT],
    "bot": _TRY_AGENT,
}


def new(
    kind: Annotated[Literal["game", "agent", "bot"], Argument(help="What to make.")],
    name: Annotated[str, Argument(help="Its name, and that of its folder or file.")],
) -> None:
    """Start a game or an agent as a package, or a bot as a file."""
    from arena.scaffold.rendering import example_names

    path = arena.new(kind, name)
    files = [path] if kind == "bot" else sorted(filter(Path.is_file, path.rglob("*")))
    steps = [step.format(path, **example_names()) for step in _NEXT_STEPS[kind]]
    print("Wrote:", *files, sep="\n  ")
    print("\nIt works as it is. Try it, and then make it your own:", *steps, sep="\n  ")
