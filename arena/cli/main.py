"""The `arena` command. Nothing slow is imported until a command runs."""

import errno
import io
import sys
from typing import Annotated

import typer

from arena.cli import (
    checking,
    contests,
    examining,
    learning,
    listing,
    reporting,
    scaffolding,
    stored,
    viewing,
)
from arena.collector import collect_seldom
from arena.errors import ArenaError, InputError, describe
from arena.terminal import notice

app = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(listing.list_)
app.command()(contests.match)
app.command()(contests.league)
app.command()(contests.compare)
app.command()(learning.train)
app.command()(stored.show)
app.command()(stored.export)
app.command()(reporting.report)
app.command()(viewing.replay)
app.command()(viewing.watch)
app.command()(viewing.play)
app.command("exam")(examining.exam)
app.command()(stored.remove)
app.command("check")(checking.check)
app.command()(scaffolding.new)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("arena", version("game-ai-arena"))
        raise typer.Exit


@app.callback()
def arena(
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Train game-playing agents, pit them against each other, and trust the table.

    `arena list` names the games and agents. Each takes options as NAME:KEY=VALUE,KEY=VALUE.
    """


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # `--debug` is accepted anywhere on the line, so it is taken out before parsing.
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    debug = len(arguments) < len(sys.argv) - 1
    try:
        command = typer.main.get_command(app)
        sys.exit(command(arguments or ["--help"], prog_name="arena", standalone_mode=False))
    except Exception as error:
        if hasattr(error, "format_message"):  # A usage error, whose class Typer keeps private.
            notice(f"arena: {error.format_message()}")
            sys.exit(InputError.exit_code)
        if debug:
            raise
        if isinstance(error, ArenaError):
            notice(f"arena: {error}")
            sys.exit(error.exit_code)
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            notice(f"arena: cannot write {error.filename or 'the output'}: the disk is full")
        else:
            notice(f"arena: unexpected {describe(error)} (--debug shows where)")
        sys.exit(1)
