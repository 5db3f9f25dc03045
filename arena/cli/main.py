"""The `arena` command. Nothing slow is imported until a command runs."""

import copy
import errno
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from arena.cli import (
    checking,
    collecting,
    listing,
    runs,
    serving,
    stored,
    training,
    tuning,
    viewing,
)
from arena.errors import ArenaError, InputError, describe
from arena.terminal import notice

_BY_JOB: dict[str, dict[str, Callable[..., None]]] = {
    "Play": {
        "list": listing.list_,
        "match": runs.match,
        "league": runs.league,
        "compare": runs.compare,
        "watch": viewing.watch,
        "play": viewing.play,
    },
    "Read the results": {
        "show": stored.show,
        "report": stored.report,
        "replay": viewing.replay,
        "analyse": stored.analyse,
        "export": stored.export,
        "remove": stored.remove,
    },
    "Train and improve agents": {
        "train": training.train,
        "experiment": training.experiment,
        "tune": tuning.tune,
        "exam": checking.exam,
    },
    "Run a class or a contest": {
        "collect": collecting.collect,
        "serve": serving.serve,
        "invite": serving.invite,
        "submit": serving.submit,
    },
    "Write a bot, an agent or a game": {"new": checking.new, "check": checking.check},
}
_COMMANDS = {name: each for group in _BY_JOB.values() for name, each in group.items()}


class _GroupedByJob(TyperGroup):
    """Typer groups commands only through Rich, whose import would slow `--help`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = [name for name in self.commands if name not in _COMMANDS]
        for job, names in [*_BY_JOB.items(), ("From plugins", others)]:
            # Whole first sentences, wrapped. Typer's own would be cut short.
            rows = [(f"{n:10}", self.commands[n].get_short_help_str(200)) for n in names]
            if rows:
                with formatter.section(job):
                    formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedByJob,
    rich_markup_mode=None,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _function in _COMMANDS.items():
    app.command(_name)(_function)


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


def _app_for(arguments: list[str]) -> typer.Typer:
    """Only the command that is asked for is built. Plugins' others are just names for `--help`."""
    wanted = next((word for word in arguments if not word.startswith("-")), None)
    if wanted in _COMMANDS:
        chosen = copy.copy(app)
        if wanted == arguments[0]:  # Or it may follow `--help`, which lists them all.
            chosen.registered_commands = [e for e in app.registered_commands if e.name == wanted]
        return chosen
    from arena.plugins.registry import registry

    for plugin, spec in registry().commands:
        if spec.name in _COMMANDS:
            notice(f"Left out the command '{spec.name}' of {plugin}: arena has one of that name.")
        elif spec.name == wanted:
            app.command(spec.name)(registry().command(spec.name).load())
        else:
            app.command(spec.name, help=spec.summary)(lambda: None)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # `--debug` is accepted anywhere on the line, so it is taken out before parsing.
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    debug = len(arguments) < len(sys.argv) - 1
    try:
        command = typer.main.get_command(_app_for(arguments))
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
