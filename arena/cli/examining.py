"""`arena exam`."""

from typing import Annotated, Any

from typer import Argument

import arena
from arena.cli.shared import GameName, Json, print_result, with_contest_flags


def _exam(
    game: GameName,
    agent: Annotated[str, Argument(help="Any agent, model or bot.")],
    file: Annotated[str, Argument(help="A table with the columns set, moves and column_scores.")],
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Count an agent's mistakes in solved positions."""
    print_result(arena.exam(game, agent, file, **flags), as_json)


exam = with_contest_flags(_exam, only=("seed", "move_time", "load_time", "memory"))
