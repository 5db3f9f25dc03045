"""`arena match`, `arena league` and `arena compare`."""

from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import GameName, Json, printer, with_shared_flags

_EXIT_CODES = {"stronger": 0, "undecided": 3, "not stronger": 4}


@with_shared_flags
def match(
    game: GameName,
    agent: Annotated[str, Argument(help="An agent, a model or a bot file.")],
    opponents: Annotated[list[str] | None, Argument(help="Agents for the other seats.")] = None,
    frames: Annotated[
        str | None,
        Option(metavar="DIR", help="Save each game's observations, actions and rewards as .npz."),
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play one agent, or several in one game. With no opponent, an agent plays itself."""
    show = printer(as_json)
    show(arena.match(game, [agent, *(opponents or ())], frames=frames, **flags))


@with_shared_flags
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
        Option(metavar="AGENT", help="Play only this agent's pairings. May be repeated."),
    ] = None,
    schedule: Annotated[
        Literal["round-robin", "swiss", "knockout", "adaptive"] | None,
        Option(help="Who plays whom. [default: round-robin]"),
    ] = None,
    budget: Annotated[
        int | None, Option(metavar="GAMES", help="The most games in an adaptive or Swiss league.")
    ] = None,
    stages: Annotated[
        int | None, Option(help="How often a Swiss league pairs its agents. [default: enough]")
    ] = None,
    seeding: Annotated[
        str | None,
        Option(metavar="RUN", help="Seed a knockout by this run. [default: the order given]"),
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play every agent against every other, or by another schedule."""
    show = printer(as_json, league=game)
    flags |= {"schedule": schedule, "budget": budget, "stages": stages, "seeding": seeding}
    show(arena.league(game, agents or None, gauntlet=gauntlet, **flags))


@with_shared_flags
def compare(
    game: GameName,
    a: Annotated[str, Argument(help="The agent that may be stronger.")],
    b: Annotated[str, Argument(help="The agent to beat.")],
    against: Annotated[
        list[str] | None,
        Option(
            metavar="AGENT",
            help="With three or more seats: a rival for both. May be repeated. [default: B]",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        Option(
            help="The smallest lead worth finding. "
            "[default: 20 Elo, or 0.2 standard deviations by score or among rivals]"
        ),
    ] = None,
    alpha: Annotated[
        float | None, Option(help="The chance of calling A stronger if equal. [default: 0.05]")
    ] = None,
    beta: Annotated[
        float | None, Option(help="The chance of missing a lead of the margin. [default: 0.05]")
    ] = None,
    games: Annotated[
        int | None, Option(help="The most games to play. [default: enough to decide]")
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play until the evidence says whether A is stronger than B.

    Exits with 0 if it is, 4 if it is not stronger by the margin, and 3 if undecided.
    """
    show = printer(as_json)
    flags |= {"margin": margin, "alpha": alpha, "beta": beta, "games": games}
    result = arena.compare(game, a, b, against=against, **flags)
    show(result)
    raise Exit(_EXIT_CODES[result.verdict])
