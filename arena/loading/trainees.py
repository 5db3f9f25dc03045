"""From what a user typed to a learner with its options, and a budget to train it for."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from arena.engine.agent import Agent, as_forfeit
from arena.engine.game import Game
from arena.errors import ArenaError, InputError
from arena.loading.bot_folders import is_python
from arena.loading.config import Project
from arena.loading.context import Context
from arena.loading.flags import Seconds, Strict, check
from arena.loading.games import GameSource, game_files
from arena.loading.learner_files import hashes, observing
from arena.loading.learners import model_info, trainer_options
from arena.loading.local_learners import LocalLearner, learner_in_file, learner_of_class
from arena.loading.names import Name, parse_name
from arena.loading.roster import check_suitable
from arena.plugins.registry import registry
from arena.plugins.signatures import trainer_signature
from arena.plugins.specs import AgentSpec
from arena.store.model_folder import ModelFolder
from arena.store.models import ModelInfo
from arena.training.loop import Budget, TrainingRun
from arena.training.tasks import Processes
from arena.training.trainer import Trainer

LearnerLike: TypeAlias = str | os.PathLike[str] | type[Trainer]
"""A name or a file, with any options, or a `Trainer` subclass."""


class _Length(Strict):
    time: Annotated[Seconds, Field(gt=0)] | None = None
    steps: Annotated[int, Field(ge=1, le=10**15)] | None = None
    target: Annotated[float, Field(allow_inf_nan=False)] | None = None


def read_budget(time: float | str | None, steps: int | None, target: float | None = None) -> Budget:
    length = check(_Length, {"time": time, "steps": steps, "target": target})
    if bool(length.time) == bool(length.steps):
        raise InputError("give --time or --steps" + ", not both" * bool(length.time))
    return Budget(length.time, length.steps, length.target)


@dataclass(frozen=True)
class Trainee:
    """A learner, with every one of its options."""

    spec: AgentSpec
    options: dict[str, Any]
    name: Name
    """As typed, with only the options that were given."""

    @classmethod
    def named(cls, spec: AgentSpec, game: Game, name: Name) -> "Trainee":
        return cls(spec, trainer_options(spec, game, name.settled(trainer_signature(spec))), name)

    def info(self, context: Context, seed: int) -> ModelInfo:
        """For a new model. It also keeps a local learner's code, which the model needs."""
        if isinstance(self.spec, LocalLearner):
            self.spec.keep(context.project.home)
        return model_info(self.spec, self.options, context.source, context.game, seed, "")


def find_trainee(
    context: Context, learner: LearnerLike, earlier: ModelInfo | None = None
) -> Trainee:
    """The options of an `earlier` model, which it is to start from, stand in for the defaults."""
    spec, name = _find_learner(context.project, learner)
    check_suitable(spec, context.game)
    signature = trainer_signature(spec)
    name = name.settled(signature)
    if earlier:
        if earlier.agent != spec.name:
            raise InputError(f"--from names a model of {earlier.agent}, not of {spec.name}")
        inherited = signature.inherited(earlier.options, name.options)
        name = replace(name, options=inherited | name.options)
    return Trainee.named(spec, context.game, name)


def _find_learner(project: Project, learner: LearnerLike) -> tuple[AgentSpec, Name]:
    if not isinstance(learner, str | os.PathLike):
        return learner_of_class(learner), Name(typed_as(learner))
    name = project.expand(parse_name(os.fspath(learner)), project.agents)
    if name.name in ModelFolder(project.home):
        raise InputError(f"'{learner}' is a model; train with --resume to train it further")
    if is_python(name.name):
        return learner_in_file(name.path, name.first), replace(name, first=None)
    return registry().agent(name.name, project.agents), name


def typed_as(learner: LearnerLike) -> str:
    return os.fspath(learner) if isinstance(learner, str | os.PathLike) else learner.__name__


def start_training(
    spec: AgentSpec,
    source: GameSource,
    game: Game,
    info: ModelInfo,
    jobs: int,
    opponent: Agent | None,
    processes: Processes | None = None,
) -> TrainingRun:
    """A local learner's models record the files that it reads as it starts."""
    if not isinstance(spec, LocalLearner) or info.learner is None:
        return TrainingRun(spec, game, info, jobs, opponent, processes)
    sources = [each for each in (source.files, spec.sources and spec.sources.files) if each]
    known = game_files(game).union(*(each.paths for each in sources))
    with observing(read := spec.read_on_import(), known):
        training = TrainingRun(spec, game, info, jobs, opponent, processes)
    code = info.learner.model_copy(update={"data": hashes(read) | info.learner.data})
    training.info = info.model_copy(update={"learner": code})
    return training


@contextlib.contextmanager
def blaming_own_code(spec: AgentSpec) -> Iterator[None]:
    """An error in a learner that the user wrote is reported with its traceback."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ArenaError) or not isinstance(spec, LocalLearner):
            raise
        raise ArenaError(f"{spec.name} failed:\n{as_forfeit(error).detail}") from error
