"""`train --resume`: which model to go on with, and whether the command fits it."""

from typing import Any

from arena.errors import InputError, unknown
from arena.loading.context import Context
from arena.loading.learners import learner_behind, trainer_options
from arena.loading.names import Name
from arena.loading.trainees import LearnerLike, find_trainee
from arena.plugins.signatures import trainer_signature
from arena.plugins.specs import AgentSpec
from arena.store.model_folder import ModelFolder
from arena.store.models import Model, ModelInfo, load_model
from arena.training.loop import TrainingRun
from arena.training.pool import MOST_MEMBERS, POOL


def find_resumed(
    context: Context, agent: LearnerLike, save: str | None, models: ModelFolder
) -> tuple[str, dict[str, Any]]:
    """The name of the model to go on with, and the settings that `agent` asks of it."""
    game = context.game
    given: dict[str, Any] = {}
    if isinstance(agent, str) and agent in models:
        name = agent
        if save not in (None, agent):
            raise InputError(f"--resume goes on with '{agent}' itself, so leave out --save")
    else:
        trainee = find_trainee(context, agent)
        spec, options = trainee.spec, trainee.options
        name = save or models.latest(spec.name, game) or ""
        if not name:
            raise InputError(f"there is no model of {spec.name} on {game.name} to resume")
        if name not in models:
            raise unknown("model", name, models.names())
        filled = trainer_signature(spec).filled
        options, defaults = filled(options), filled(trainer_options(spec, game, Name(spec.name)))
        changed = {key: value for key, value in options.items() if value != defaults.get(key)}
        given = {"agent": spec.name, "learner's code": spec.version} | changed
    return name, given


def load_resumed(
    context: Context,
    models: ModelFolder,
    name: str,
    given: dict[str, Any],
    seed: int | None,
    start_from: str | None,
) -> tuple[AgentSpec, Model]:
    """The model and its learner, unless the command contradicts how it was trained."""
    model = load_model(models.path(name))
    spec, _ = learner_behind(Name(name), model.info, context.project.home)
    _check_resumable(context, name, spec, model.info, given, seed)
    if start_from not in (None, model.info.started_from):
        raise InputError(f"cannot resume '{name}': it did not start from {start_from}")
    return spec, model


def _check_resumable(
    context: Context,
    name: str,
    spec: AgentSpec,
    info: ModelInfo,
    given: dict[str, Any],
    seed: int | None,
) -> None:
    options = trainer_signature(spec).filled(info.options)
    trained_with = {"agent": info.agent, "learner's code": spec.version, **options}
    settings = [
        ("game", (info.game, context.game.name)),
        *context.source.changed_options(info.game_options).items(),
        *((key, (trained_with.get(key, value), value)) for key, value in given.items()),
        ("seed", (info.seed, info.seed if seed is None else seed)),
    ]
    for key, (before, now) in settings:
        if before != now:
            raise InputError(f"cannot resume '{name}': its {key} was {before}, not {now}")


def resume_training(training: TrainingRun, model: Model, name: str, models: ModelFolder) -> None:
    training.resume(model, models.checkpoint_path(name))
    models.drop_snapshots(name, after=training.steps)  # A crash lost the steps that made them.
    if model.info.opponent == POOL:
        recent = models.snapshots(name)[-MOST_MEMBERS:]
        training.fill_pool([load_model(models.snapshot_path(name, steps)) for steps in recent])
