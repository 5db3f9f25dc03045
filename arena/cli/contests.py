"""`arena match` and `arena league`."""

from typing import Annotated, Any

from typer import Argument, Option

import arena
from arena.cli.shared import GameName, Json, print_result, with_contest_flags


@with_contest_flags
def match(
    game: GameName,
    agent: Annotated[str, Argument(help="An agent, a model or a bot file.")],
    opponent: Annotated[str | None, Argument(help="A second agent.")] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play one agent or two. Alone in a two-player game, an agent plays itself."""
    print_result(arena.match(game, agent, opponent, **flags), as_json)


@with_contest_flags
def league(
    game: Annotated[str, Argument(help="A game, or a league in arena.toml.")],
    agents: Annotated[
        list[str] | None,
        Argument(
            help="Agents, models, bot files or folders of bots. [default: all that are ready]"
        ),
    ] = None,
    gauntlet: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Play only this entrant's pairings. May be repeated."),
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play every agent against every other."""
    print_result(arena.league(game, agents, gauntlet=gauntlet, **flags), as_json, league=game)
