"""`train`."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from arena.engine.agent import Agent
from arena.errors import InputError, unknown
from arena.loading.agents import LoadedAgents
from arena.loading.bot_folders import is_python
from arena.loading.context import Context, command_line, set_up
from arena.loading.flags import Seconds, Strict, check
from arena.loading.learners import model_info, trainer_options
from arena.loading.names import COMMAND, Name, parse_name
from arena.loading.roster import RESERVED, AgentLike, check_suitable
from arena.plugins.registry import registry
from arena.plugins.scaffold import example_names
from arena.plugins.specs import AgentSpec
from arena.store.model_folder import MOST_NAME_BYTES, ModelFolder
from arena.store.models import Interval, Model, ModelInfo, load_model
from arena.store.names import check_name
from arena.terminal import notice, shell_words
from arena.text import number
from arena.training.loop import Budget, TrainingRun, trainer_signature
from arena.training.pool import MOST_MEMBERS, POOL, Pool
from arena.training.saver import ModelSaver
from arena.training.seats import in_other_seats

DEFAULT_SECONDS = 60


class _Length(Strict):
    time: Annotated[Seconds, Field(gt=0)] | None = None
    steps: Annotated[int, Field(ge=1, le=10**15)] | None = None
    target: Annotated[float, Field(allow_inf_nan=False)] | None = None


@dataclass(frozen=True, repr=False)
class Trained:
    """A saved model. It can be passed wherever an agent is wanted."""

    model: str
    path: Path
    info: ModelInfo
    _has_rivals: bool = False

    def __fspath__(self) -> str:
        return self.model

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        last = self.info.curve[-1]
        return {
            "model": self.model,
            "path": str(self.path),
            "game": self.info.game_label,
            "agent": self.info.agent,
            "steps": last.steps,
            "seconds": last.seconds,
            "score": self.info.score,
            "curve": [interval.model_dump(mode="json") for interval in self.info.curve],
        }

    def __repr__(self) -> str:
        words = ["arena", "match", self.info.game_label, self.model]
        if self._has_rivals:  # A match with itself shows nothing.
            met = None if self.info.opponent == POOL else self.info.opponent
            words.append(met or example_names()["rival"])
        score = self.info.score
        scored = (
            "no validation score" if score is None else f"a validation score of {number(score)}"
        )
        return (
            f"Saved the model {self.model}, with {scored} "
            f"after {self.info.steps:,} steps.\nPlay it with: {shell_words(*words)}"
        )


def train(
    game: str,
    agent: str | Trained,
    *,
    time: float | str | None = None,
    steps: int | None = None,
    target: float | None = None,
    save: str | None = None,
    resume: bool = False,
    opponent: AgentLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Trained:
    """Train a learner for a `time` or a number of `steps`, and save its best model.

    It stops early once validation scores `target`.
    `resume` goes on with the model named by `save` or `agent`, or else the learner's latest.
    """
    agent = agent.model if isinstance(agent, Trained) else agent
    if not isinstance(agent, str):
        raise InputError(f"train takes a learner's or a model's name, not {type(agent).__name__}")
    length = check(_Length, {"time": time, "steps": steps, "target": target})
    if length.time and length.steps:
        raise InputError("give --time or --steps, not both")
    seconds = None if length.steps else length.time or DEFAULT_SECONDS
    budget = Budget(seconds, length.steps, length.target)
    context = set_up(game, {"seed": seed, "jobs": jobs})
    context.game.require_arrays("training")
    models = ModelFolder(context.project.home)
    if save is not None:
        _check_model_name(save, context)

    with contextlib.ExitStack() as stack:
        resumed = None
        if resume:
            name, given = _to_resume(context, agent, save, models)
            stack.enter_context(models.lock(name))
            resumed = load_model(models.path(name))
            _check_resumable(
                context, name, resumed.info, given if seed is None else given | {"seed": seed}
            )
            spec, info = registry().agent(resumed.info.agent), resumed.info
            opponent = opponent or info.opponent
        else:
            if save in models:
                raise InputError(f"the model '{save}' exists; add --resume, or choose another name")
            spec, options = _learner(context, agent, models)
            seed = context.flags.seed or 0
            info = model_info(spec, options, context.source, context.game, seed, "")

        loaded = stack.enter_context(contextlib.closing(LoadedAgents(context.game)))
        rival_name, rival = _opponent(context, opponent, loaded)
        if resumed and rival_name != info.opponent:
            raise InputError(f"cannot resume '{name}': its opponent was {info.opponent or 'self'}")
        flags = {"time": budget.seconds, "steps": budget.steps, "target": budget.target}
        more = {"opponent": rival_name, "seed": info.seed, "resume": resume}
        command = command_line(["train", context.source.label, agent], flags | more)
        command = f"{info.command} && {command}" if resumed else command
        info = info.model_copy(update={"opponent": rival_name, "command": command, "curve": []})
        training = TrainingRun(spec, context.game, info, context.jobs, rival)
        if resumed:
            _resume(training, resumed, name, models)
        else:
            name = stack.enter_context(models.claim(save, f"{info.game}-{info.agent}"))
        del resumed  # So that a large model is freed once a better one replaces it.
        _run(training, budget, f"Training {agent}", models, name)
    trained = Trained(name, models.path(name), training.model.info, context.game.group_size > 1)
    if training.interrupted:
        notice(f"{trained}\nTo go on, repeat the command with --resume --save {trained.model}")
        raise KeyboardInterrupt
    return trained


def _run(training: TrainingRun, budget: Budget, title: str, models: ModelFolder, name: str) -> None:
    saver = ModelSaver(training, models, name)

    def on_interval(interval: Interval, latest: Model) -> None:
        notice(_progress_line(interval, latest.info.opponent, training))
        saver.on_interval(latest)

    try:
        training.run(budget, title, on_interval)
        saver.save()
    except BaseException:
        if name in models:
            notice(
                f"Stopped. The model {name} is as it was last saved; --resume goes on from there."
            )
        raise


def _check_model_name(name: str, context: Context) -> None:
    check_name("model", name)
    if len(name.encode()) > MOST_NAME_BYTES:
        raise InputError(f"'{name}' is too long for a file's name; use fewer letters")
    if name in (*RESERVED, COMMAND) or name in context.project.agents or registry().has_agent(name):
        raise InputError(f"'{name}' already names an agent, so it cannot name a model")


def _learner(context: Context, agent: str, models: ModelFolder) -> tuple[AgentSpec, dict[str, Any]]:
    name = context.project.expand(parse_name(agent), context.project.agents)
    if name.name in models:
        raise InputError(f"'{agent}' is a model; add --resume to train it further")
    if is_python(name.name):
        raise InputError(f"{agent} is a bot, and only an installed learner can be trained")
    spec = registry().agent(name.name, context.project.agents)
    check_suitable(spec, context.game)
    return spec, trainer_options(spec, context.game, name.settled(trainer_signature(spec)))


def _to_resume(
    context: Context, agent: str, save: str | None, models: ModelFolder
) -> tuple[str, dict[str, Any]]:
    """The name of the model to go on with, and the settings that `agent` asks of it."""
    game = context.game
    given: dict[str, Any] = {}
    if agent in models:
        name = agent
        if save not in (None, agent):
            raise InputError(f"--resume goes on with '{agent}' itself, so leave out --save")
    else:
        spec, options = _learner(context, agent, models)
        name = save or models.latest(spec.name, game) or ""
        if not name:
            raise InputError(f"there is no model of {spec.name} on {game.name} to resume")
        if name not in models:
            raise unknown("model", name, models.names())
        filled = trainer_signature(spec).filled
        options, defaults = filled(options), filled(trainer_options(spec, game, Name(spec.name)))
        changed = {key: value for key, value in options.items() if value != defaults.get(key)}
        given = {"agent": spec.name} | changed
    return name, given


def _check_resumable(context: Context, name: str, info: ModelInfo, given: dict[str, Any]) -> None:
    options = trainer_signature(registry().agent(info.agent)).filled(info.options)
    trained_with = {"agent": info.agent, **options, "seed": info.seed}
    settings = [
        ("game", (info.game, context.game.name)),
        *context.source.changed_options(info.game_options).items(),
        *((key, (trained_with.get(key, value), value)) for key, value in given.items()),
    ]
    for key, (before, now) in settings:
        if before != now:
            raise InputError(f"cannot resume '{name}': its {key} was {before}, not {now}")


def _resume(training: TrainingRun, model: Model, name: str, models: ModelFolder) -> None:
    training.resume(model, models.checkpoint_path(name))
    models.drop_snapshots(name, after=training.steps)  # A crash lost the steps that made them.
    if model.info.opponent == POOL:
        recent = models.snapshots(name)[-MOST_MEMBERS:]
        training.fill_pool([load_model(models.snapshot_path(name, steps)) for steps in recent])


def _opponent(
    context: Context, opponent: AgentLike | None, loaded: LoadedAgents
) -> tuple[str | None, Agent | None]:
    if opponent in (None, "self"):
        return None, None
    if context.game.players == 1:
        raise InputError(f"{context.source.label} has one player, so it takes no --opponent")
    if context.game.rules.team:
        notice("In a team, --opponent names the learner's teammates. It is validated without them.")
    if opponent == POOL:
        return POOL, Pool(context.game)
    entrant = context.roster.single(opponent, "--opponent")
    if problem := loaded.problem(entrant, context.limits):
        raise InputError(f"the opponent {entrant.info.label} cannot start: {problem.cause}")
    build = functools.partial(loaded.agent, entrant, context.limits)
    return entrant.info.spec, in_other_seats(context.game, build, entrant.recipe.in_process)


def _progress_line(interval: Interval, opponent: str | None, training: TrainingRun) -> str:
    parts = [f"{interval.seconds:6.1f} s", f"{interval.steps:>13,} steps"]
    if status := training.trainer.status():
        parts.append(status)
    if interval.training_results:
        side = "first seat" if training.both_sides else "training"
        parts.append("{} {}-{}-{}".format(side, *interval.training_results))
    if interval.results:
        rival = "random moves" if opponent in (None, POOL) else opponent
        parts.append("{}-{}-{} against {}".format(*interval.results, rival))
    elif interval.score is None:
        return "  ".join([*parts, "no validation game ended in time"])
    else:
        parts.append(f"validation score {number(interval.score)}")
    return "  ".join([*parts, "(best so far)"] if interval.best else parts)
