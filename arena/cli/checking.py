"""`arena check`."""

from typing import Annotated, Any

from typer import Argument, Exit

import arena
from arena.cli.shared import GameName, Json, print_result, with_contest_flags


def _check(
    game: GameName,
    agent: Annotated[str, Argument(help="A bot file, a bot's folder, or any other agent.")],
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Try a bot for a few seconds, and say what would go wrong in a league."""
    checkup = arena.check(game, agent, **flags)
    print_result(checkup, as_json)
    if not checkup.passed:
        raise Exit(1)


check = with_contest_flags(_check, only=("seed", "move_time", "time_bank", "load_time", "memory"))
