"""`arena match`, `arena league`, `arena compare` and `arena train`."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import GameName, Jobs, Json, Seed, printer, with_shared_flags

_EXIT_CODES = {"stronger": 0, "undecided": 3, "not stronger": 4}


@with_shared_flags
def match(
    game: GameName,
    agent: Annotated[str, Argument(help="An agent, a model or a bot file.")],
    opponent: Annotated[str | None, Argument(help="A second agent.")] = None,
    frames: Annotated[
        str | None,
        Option(metavar="DIR", help="Save each game's observations, actions and rewards as .npz."),
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play one agent or two. Alone in a two-player game, an agent plays itself."""
    show = printer(as_json)
    show(arena.match(game, agent, opponent, frames=frames, **flags))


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
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Play every agent against every other."""
    show = printer(as_json, league=game)
    show(arena.league(game, agents or None, gauntlet=gauntlet, **flags))


@with_shared_flags
def compare(
    game: GameName,
    a: Annotated[str, Argument(help="The agent that may be stronger.")],
    b: Annotated[str, Argument(help="The agent to beat.")],
    margin: Annotated[
        float | None,
        Option(
            help="The smallest lead worth finding. "
            "[default: 20 Elo, or 0.2 standard deviations if ranked by score]"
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
    result = arena.compare(game, a, b, margin=margin, alpha=alpha, beta=beta, games=games, **flags)
    show(result)
    raise Exit(_EXIT_CODES[result.verdict])


def train(
    game: GameName,
    agent: Annotated[
        str, Argument(help="A learner, as NAME[:KEY=VALUE,...], or a model to resume.")
    ],
    time: Annotated[str | None, Option(help="How long to train. [default: 60s]")] = None,
    steps: Annotated[
        int | None, Option(help="Game steps to train for, which repeats exactly.")
    ] = None,
    target: Annotated[
        float | None, Option(metavar="SCORE", help="Stop once validation reaches this score.")
    ] = None,
    save: Annotated[str | None, Option(metavar="MODEL", help="The model's name.")] = None,
    resume: Annotated[bool, Option("--resume", help="Train a saved model further.")] = False,
    opponent: Annotated[
        str | None,
        Option(metavar="AGENT", help="An agent, self, or pool: past snapshots. [default: self]"),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    as_json: Json = None,
) -> None:
    """Train a learner, and save its best model."""
    show = printer(as_json)
    trained = arena.train(
        game,
        agent,
        time=time,
        steps=steps,
        target=target,
        save=save,
        resume=resume,
        opponent=opponent,
        seed=seed,
        jobs=jobs,
    )
    show(trained)
