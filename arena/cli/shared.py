"""The flags that several commands take, and the printing that they share."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable, Container
from typing import Annotated, Any, Literal, Protocol, TextIO

from typer import Argument, Option

GameName = Annotated[str, Argument(help="A game from `arena list`, as NAME[:KEY=VALUE,...].")]
RunName = Annotated[str | None, Argument(help="A stored run. [default: the latest]")]
Seed = Annotated[int | None, Option(help="Decides every random choice. [default: 0]")]
Jobs = Annotated[int | None, Option(help="Cores to use. [default: all]")]
Anchor = Annotated[str | None, Option(metavar="AGENT", help="The agent whose rating is 0.")]
Json = Annotated[bool | None, Option("--json/--no-json", help="Print JSON.", show_default=False)]

_SHARED_FLAGS: dict[str, Any] = {
    "games": Annotated[
        int | None,
        Option(help="Games per pairing with two players, or else per agent. [default: 100]"),
    ],
    "seed": Seed,
    "jobs": Jobs,
    "name": Annotated[
        str | None, Option(metavar="RUN", help="Name the run, or continue the one so named.")
    ],
    "opening_plies": Annotated[
        int | None, Option(help="Random moves that begin each round. [default: the game's]")
    ],
    "openings": Annotated[
        str | None, Option(metavar="FILE", help="Begin each round with a line of moves from here.")
    ],
    "anchor": Anchor,
    "rank": Annotated[
        Literal["wins", "score"] | None,
        Option(help="Rank by wins, or by mean score. [default: the game's]"),
    ],
    "redo": Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Play this agent's games of a named run again."),
    ],
    "adapter": Annotated[
        str | None,
        Option(metavar="FILE.py", help="Play bots that are written to a course's own interface."),
    ],
    "move_time": Annotated[
        str | None, Option(metavar="TIME", help="A bot's time for one move. [default: 1s]")
    ],
    "time_bank": Annotated[
        str | None, Option(metavar="TIME", help="A bot's extra time over a game. [default: 0s]")
    ],
    "load_time": Annotated[
        str | None, Option(metavar="TIME", help="A bot's time to start. [default: 30s]")
    ],
    "memory": Annotated[
        str | None, Option(metavar="SIZE", help="A bot's memory cap. [default: 1GB]")
    ],
    "isolate": Annotated[
        bool | None,
        Option(help="Run installed agents as bots are run, on the clock.", show_default=False),
    ],
    "sandbox": Annotated[
        bool | None,
        Option(help="Confine bots that you do not trust. Linux only.", show_default=False),
    ],
    "cluster": Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
    ],
}

BOT_FLAGS = ("adapter", "move_time", "time_bank", "load_time", "memory", "sandbox")


def with_shared_flags(
    command: Callable[..., None], only: Container[str] = _SHARED_FLAGS
) -> Callable[..., None]:
    """Show Typer the shared flags in place of a command's `**flags`."""

    @functools.wraps(command)
    def flagged(**arguments: Any) -> None:
        command(**arguments)

    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _SHARED_FLAGS.items()
        if name in only and name not in (each.name for each in own)
    ]
    vars(flagged)["__signature__"] = inspect.Signature([*own, *shared])
    flagged.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
    return flagged


def with_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a command that takes only these of the shared flags."""
    return functools.partial(with_shared_flags, only=names)


class Printable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def printer(as_json: bool | None, league: str | None = None) -> Callable[[Printable], None]:
    """Prints a table or JSON; with no flag, `arena.toml` decides. Get it before the result."""
    if as_json is None:
        from arena.loading.config import find_project

        project = find_project()
        as_json = project.leagues.get(league or "", project.defaults).over(project.defaults).as_json
    if not as_json:
        return print
    output = _reserve_output()
    return lambda result: print(json.dumps(result.to_dict()), file=output, flush=True)


def _reserve_output() -> TextIO:
    """From now on, whatever else is printed goes to standard error, even from C or a worker."""
    if sys.stdout is not sys.__stdout__:  # Whoever redirected it is in charge.
        return sys.stdout
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return output
