"""`train`."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from arena.api.resuming import find_resumed, load_resumed, resume_training
from arena.errors import InputError
from arena.files import typed_path
from arena.loading.agents import LoadedAgents
from arena.loading.context import BotFlags, Context, command_line, only_bot_flags, set_up
from arena.loading.earlier_models import find_earlier_model, starting_from
from arena.loading.names import COMMAND
from arena.loading.opponents import find_opponent
from arena.loading.roster import RESERVED, AgentLike
from arena.loading.trainees import (
    LearnerLike,
    blaming_own_code,
    find_trainee,
    read_budget,
    start_training,
    typed_as,
)
from arena.plugins.registry import registry
from arena.plugins.scaffold import example_names
from arena.store.model_folder import MOST_NAME_BYTES, ModelFolder
from arena.store.models import Interval, Model, ModelInfo
from arena.store.names import check_name
from arena.terminal import notice, shell_words
from arena.text import number
from arena.tournament.training_tasks import training_processes
from arena.training.loop import Budget, TrainingRun
from arena.training.metrics import Sink, csv_sink, tensorboard_sink
from arena.training.pool import POOL
from arena.training.saver import ModelSaver

DEFAULT_SECONDS = 60
_METRICS_IN_A_LINE = 4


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
    agent: LearnerLike | Trained,
    *,
    time: float | str | None = None,
    steps: int | None = None,
    target: float | None = None,
    save: str | None = None,
    resume: bool = False,
    start_from: str | os.PathLike[str] | None = None,
    opponent: AgentLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    metrics: str | os.PathLike[str] | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    on_metrics: Sink | None = None,
    **flags: Unpack[BotFlags],
) -> Trained:
    """Train a learner for a `time` or a number of `steps`, and save its best model.

    It stops early once validation scores `target`.
    `resume` goes on with the model named by `save` or `agent`, or else the learner's latest.
    `start_from` is a model whose weights and options a new one begins with.
    `cluster` is a Dask scheduler's address, for a learner that can spread its games.
    The learner's metrics go to the CSV file `metrics`, the folder `tensorboard` and `on_metrics`.
    """
    agent = agent.model if isinstance(agent, Trained) else agent
    start_from = None if start_from is None else os.fspath(start_from)
    budget = read_budget(DEFAULT_SECONDS if time is steps is None else time, steps, target)
    context = set_up(game, only_bot_flags(flags) | {"seed": seed, "jobs": jobs})
    context.game._require_arrays("training")
    models = ModelFolder(context.project.home)
    if save is not None:
        _check_model_name(save, context)

    with contextlib.ExitStack() as stack:
        resumed = earlier = None
        if resume:
            name, given = find_resumed(context, agent, save, models)
            stack.enter_context(models.lock(name))
            spec, resumed = load_resumed(context, models, name, given, seed, start_from)
            info, opponent = resumed.info, opponent or resumed.info.opponent
        else:
            if save in models:
                raise InputError(f"the model '{save}' exists; add --resume, or choose another name")
            earlier = None if start_from is None else find_earlier_model(context, start_from)
            trainee = find_trainee(context, agent, earlier.info if earlier else None)
            spec, info = trainee.spec, trainee.info(context, context.flags.seed or 0)
            info = info.model_copy(update={"started_from": start_from})

        loaded = stack.enter_context(contextlib.closing(LoadedAgents(context.game)))
        rival = find_opponent(context, opponent)
        if resumed and rival.name != info.opponent:
            raise InputError(f"cannot resume '{name}': its opponent was {info.opponent or 'self'}")
        more = {"from": start_from, "opponent": rival.name, "seed": info.seed, "resume": resume}
        command = _command(context, agent, budget, {**more, **flags})
        command = f"{info.command} && {command}" if resumed else command
        info = info.model_copy(update={"opponent": rival.name, "command": command, "curve": []})
        others = rival.build(loaded, context.limits)
        stack.enter_context(blaming_own_code(spec))
        processes = stack.enter_context(training_processes(context, spec, rival, cluster))
        where = context.source, context.game
        training = start_training(spec, *where, info, context.jobs, others, processes)
        if earlier:
            with starting_from(start_from):
                training.start_from(earlier)
        if resumed:
            resume_training(training, resumed, name, models)
        else:
            name = stack.enter_context(models.claim(save, f"{info.game}-{Path(info.agent).stem}"))
        del resumed, earlier  # So that a large model is freed once a better one replaces it.
        for sink in _file_sinks(metrics, tensorboard, name, training.steps):
            training.sinks.append(stack.enter_context(sink))
        if on_metrics:
            training.sinks.append(on_metrics)
        _run(training, budget, f"Training {typed_as(agent)}", models, name)
    trained = Trained(name, models.path(name), training.model.info, context.game.group_size > 1)
    if training.interrupted:
        notice(f"{trained}\nTo go on, repeat the command with --resume --save {trained.model}")
        raise KeyboardInterrupt
    return trained


def _command(context: Context, agent: LearnerLike, budget: Budget, flags: dict[str, Any]) -> str:
    length = {"time": budget.seconds, "steps": budget.steps, "target": budget.target}
    return command_line(["train", context.source.label, typed_as(agent)], length | flags)


def _file_sinks(
    metrics: str | os.PathLike[str] | None,
    tensorboard: str | os.PathLike[str] | None,
    name: str,
    steps: int,
) -> Iterator[contextlib.AbstractContextManager[Sink]]:
    if metrics is not None:
        yield csv_sink(typed_path(metrics), steps)
    if tensorboard is not None:
        yield tensorboard_sink(typed_path(tensorboard) / name)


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


def _progress_line(interval: Interval, opponent: str | None, training: TrainingRun) -> str:
    parts = [f"{interval.seconds:6.1f} s", f"{interval.steps:>13,} steps"]
    if status := training.trainer.status():
        parts.append(status)
    else:
        shown = list(interval.metrics.items())[:_METRICS_IN_A_LINE]
        parts += [f"{name} {number(value)}" for name, value in shown]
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
