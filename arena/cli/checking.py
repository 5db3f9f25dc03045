"""`arena check`."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import GameName, Json, print_result, with_contest_flags


def _check(
    game: GameName,
    agent: Annotated[
        str | None, Argument(help="A bot or any other agent. [default: check the game itself]")
    ] = None,
    games: Annotated[
        int | None, Option(help="Random games to check a game by. [default: a few seconds' worth]")
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Try a game, or an agent on it, and say what would go wrong in a league."""
    checkup = arena.check(game, agent, games=games, **flags)
    print_result(checkup, as_json)
    if not checkup.passed:
        raise Exit(1)


check = with_contest_flags(_check, only=("seed", "move_time", "time_bank", "load_time", "memory"))
