"""`arena check`, `arena exam` and `arena new`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import BOT_FLAGS, GameName, Json, printer, with_flags

_INSTALL = 'pip install -e "./{0}[test]"'
_TRY_AGENT = ["arena check {game} {0}", "arena match {game} {0} {rival}"]
_NEXT_STEPS = {
    "game": [_INSTALL, "arena check {0}", "arena league {0} --games 4"],
    "agent": [_INSTALL, *_TRY_AGENT],
    "bot": _TRY_AGENT,
}


@with_flags("seed", *BOT_FLAGS)
def check(
    game: GameName,
    agent: Annotated[
        str | None,
        Argument(
            help="A bot, a folder of bots, or any other agent. [default: check the game itself]"
        ),
    ] = None,
    games: Annotated[
        int | None, Option(help="Whole games to play. [default: a few seconds' worth]")
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Try a game, or an agent on it, and say what would go wrong in a league."""
    show = printer(as_json)
    show(report := arena.check(game, agent, games=games, **flags))
    if not report.passed:
        raise Exit(1)


@with_flags("seed", "jobs", "adapter", "move_time", "load_time", "memory", "sandbox")
def exam(
    game: GameName,
    agent: Annotated[str, Argument(help="Any agent, model or bot.")],
    file: Annotated[str, Argument(help="A table of moves and scores, or a file of Pascal Pons'.")],
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Count an agent's mistakes in solved positions."""
    show = printer(as_json)
    show(arena.exam(game, agent, file, **flags))


def new(
    kind: Annotated[Literal["game", "agent", "bot"], Argument(help="What to make.")],
    name: Annotated[str, Argument(help="Its name, and that of its folder or file.")],
) -> None:
    """Start a game or an agent as a package, or a bot as a file."""
    from arena.plugins.scaffold import example_names

    path = arena.new(kind, name)
    files = [path] if kind == "bot" else sorted(filter(Path.is_file, path.rglob("*")))
    steps = [step.format(path, **example_names()) for step in _NEXT_STEPS[kind]]
    print("Wrote:", *files, sep="\n  ")
    print("\nIt works as it is. Try it, and then make it your own:", *steps, sep="\n  ")
