"""`arena train` and `arena experiment`."""

from typing import Annotated, Any

from typer import Argument, Option

import arena
from arena.cli.shared import BOT_FLAGS, GameName, Jobs, Json, Seed, printer, with_flags

Steps = Annotated[int | None, Option(help="Game steps to train for, which repeats exactly.")]
Opponent = Annotated[
    str | None,
    Option(metavar="AGENT", help="An agent, self, or pool: past snapshots. [default: self]"),
]


@with_flags(*BOT_FLAGS)
def train(
    game: GameName,
    agent: Annotated[
        str, Argument(help="A learner or its file, as NAME[:KEY=VALUE,...], or a model to resume.")
    ],
    time: Annotated[str | None, Option(help="How long to train. [default: 60s]")] = None,
    steps: Steps = None,
    target: Annotated[
        float | None, Option(metavar="SCORE", help="Stop once validation reaches this score.")
    ] = None,
    save: Annotated[str | None, Option(metavar="MODEL", help="The model's name.")] = None,
    resume: Annotated[bool, Option("--resume", help="Train a saved model further.")] = False,
    start_from: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Begin a new model with this one's weights."),
    ] = None,
    opponent: Opponent = None,
    metrics: Annotated[
        str | None, Option(metavar="FILE.csv", help="Write the learner's metrics there.")
    ] = None,
    tensorboard: Annotated[
        str | None, Option(metavar="FOLDER", help="Write the metrics there for TensorBoard.")
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Play its games on this Dask scheduler's workers."),
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Train a learner, and save its best model."""
    show = printer(as_json)
    flags |= {"time": time, "steps": steps, "target": target, "save": save, "resume": resume}
    flags |= {"metrics": metrics, "tensorboard": tensorboard, "seed": seed, "jobs": jobs}
    show(
        arena.train(game, agent, start_from=start_from, opponent=opponent, cluster=cluster, **flags)
    )


@with_flags(*BOT_FLAGS)
def experiment(
    game: GameName,
    learners: Annotated[
        list[str], Argument(help="Learners or their files, as [LABEL=]NAME[:KEY=VALUE,...].")
    ],
    seeds: Annotated[int, Option(help="Training runs for each learner.")] = 5,
    steps: Steps = None,
    time: Annotated[
        str | None, Option(help="How long each run trains, in place of --steps.")
    ] = None,
    name: Annotated[str | None, Option(help="Name it, or continue the one so named.")] = None,
    games: Annotated[int, Option(help="Unseen games on which each model is scored.")] = 200,
    opponent: Opponent = None,
    against: Annotated[
        str | None,
        Option(metavar="AGENT", help="The rival in those games. [default: --opponent, if any]"),
    ] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
    ] = None,
    as_json: Json = None,
    **flags: Any,
) -> None:
    """Train learners on several seeds each, and say whether one is better."""
    show = printer(as_json)
    flags |= {"seeds": seeds, "steps": steps, "time": time, "name": name, "games": games}
    flags |= {"opponent": opponent, "against": against, "seed": seed, "jobs": jobs}
    show(arena.experiment(game, learners, cluster=cluster, **flags))
