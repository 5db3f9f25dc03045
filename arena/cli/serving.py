"""`arena serve`, `arena invite` and `arena submit`."""

import json
from typing import Annotated, Any

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import GameName, Json, printer, with_flags

_LADDER_FLAGS = (
    *("seed", "jobs", "opening_plies", "openings", "anchor", "rank", "adapter", "cluster"),
    *("move_time", "time_bank", "load_time", "memory", "isolate"),
)


@with_flags(*_LADDER_FLAGS)
def serve(
    game: GameName,
    name: Annotated[str, Option(metavar="RUN", help="Name the ladder, or go on with that one.")],
    agents: Annotated[
        list[str] | None, Argument(help="House bots, to play from the start.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port to listen on. 0 takes any that is free.")] = 8000,
    url: Annotated[
        str | None, Option(metavar="ADDRESS", help="Where people reach it, if behind a proxy.")
    ] = None,
    games: Annotated[
        int | None, Option(help="The games after which a version rests. [default: 2000]")
    ] = None,
    starter: Annotated[
        str | None, Option(metavar="FILE", help="A bot for entrants to download and begin from.")
    ] = None,
    max_upload: Annotated[
        str | None, Option(metavar="SIZE", help="The largest upload. [default: 10MB]")
    ] = None,
    sandbox: Annotated[
        bool | None, Option(help="Confine the bots. [default: if this system can]")
    ] = None,
    trusted: Annotated[
        bool, Option("--trusted", help="Take uploads with no sandbox: every entrant is trusted.")
    ] = False,
    **flags: Any,
) -> None:
    """Run a live ladder: entrants upload bots, and everyone watches the standings."""
    flags |= {"games": games, "sandbox": sandbox, "starter": starter, "max_upload": max_upload}
    arena.serve(game, agents, name=name, host=host, port=port, url=url, trusted=trusted, **flags)


def invite(
    run: Annotated[str, Argument(help="A ladder that `arena serve` has made.")],
    names: Annotated[list[str] | None, Argument(help="The entrants.")] = None,
    renew: Annotated[
        bool, Option("--renew", help="Replace the links of those who are already invited.")
    ] = False,
    organiser: Annotated[bool, Option("--organiser", help="Replace the organiser's link.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print a personal link for each entrant. It cannot be shown again."""
    invitations = arena.invite(run, names or (), renew=renew, organiser=organiser)
    if as_json:
        print(json.dumps([each.to_dict() for each in invitations]))
    else:
        print("\n".join(f"{each.name}\t{each.link}" for each in invitations))


def submit(
    url: Annotated[str, Argument(help="The ladder's address, or your invitation link.")],
    path: Annotated[str, Argument(help="A bot's file, folder, archive or notebook.")],
    token: Annotated[
        str | None, Option(envvar="ARENA_TOKEN", help="What follows the # in your link.")
    ] = None,
    as_json: Json = None,
) -> None:
    """Upload a bot to a ladder, and wait for its check.

    Exits with 0 if it has entered, 1 if it failed its check, and 2 if it was refused.
    """
    show = printer(as_json)
    show(submission := arena.submit(url, path, token=token))
    raise Exit(0 if submission.passed else 1)
