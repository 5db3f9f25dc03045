"""`arena train`."""

from typing import Annotated

from typer import Argument, Option

import arena
from arena.cli.shared import GameName, Jobs, Json, Seed, print_result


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
    print_result(trained, as_json)
