"""`arena tune`."""

from typing import Annotated, Any

from typer import Argument, Option

import arena
from arena.cli.shared import BOT_FLAGS, GameName, Json, printer, with_flags
from arena.cli.training import Opponent


@with_flags("seed", "jobs", "opening_plies", "openings", "rank", "isolate", "cluster", *BOT_FLAGS)
def tune(
    game: GameName,
    agent: Annotated[str, Argument(help="A bot, an agent, a model or a learner.")],
    vary: Annotated[
        list[str],
        Option(metavar="KEY=LOW..HIGH|A,B,C", help="An option to search. May be repeated."),
    ],
    against: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="The rival in each trial. [default: the untuned agent]"),
    ] = None,
    trials: Annotated[int | None, Option(help="Settings to try. [default: 40]")] = None,
    games: Annotated[
        int | None, Option(help="Games in each trial. [default: 100, or 20 for an agent alone]")
    ] = None,
    name: Annotated[
        str | None, Option(help="Name the search, or continue the one so named.")
    ] = None,
    margin: Annotated[
        float | None, Option(help="The smallest lead worth confirming, as in `arena compare`.")
    ] = None,
    confirm_games: Annotated[
        int | None, Option(help="The most games in the confirmation. [default: enough to decide]")
    ] = None,
    steps: Annotated[int | None, Option(help="Train a learner this long in each trial.")] = None,
    time: Annotated[str | None, Option(help="The same, as a time.")] = None,
    opponent: Opponent = None,
    seeds: Annotated[
        int | None, Option(help="Training runs that confirm a learner's setting. [default: 5]")
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Search for an agent's best options, and test them against the untuned agent."""
    show = printer(as_json)
    flags |= {"trials": trials, "games": games, "name": name, "margin": margin, "seeds": seeds}
    flags |= {"confirm_games": confirm_games, "steps": steps, "time": time, "opponent": opponent}
    show(arena.tune(game, agent, vary, against=against, **flags))
