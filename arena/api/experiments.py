"""`experiment`."""

from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any, Unpack

from pydantic import Field

from arena.api.experiment_plan import MAX_SEEDS, ExperimentPlan
from arena.errors import ArenaError, InputError
from arena.loading.context import BotFlags, Context, command_line, only_bot_flags, set_up
from arena.loading.flags import Strict, check
from arena.loading.names import split_label
from arena.loading.roster import AgentLike, as_list
from arena.loading.trainees import LearnerLike, Trainee, find_trainee, read_budget, typed_as
from arena.results.experiment import Experiment, summarise_experiment
from arena.store.experiments import (
    ExperimentFolder,
    ExperimentRecord,
    FinishedRun,
    StoredExperiment,
)
from arena.store.names import check_name
from arena.terminal import notice, progress_bar, shell_words
from arena.text import number
from arena.tournament.pool import task_pool
from arena.tournament.trials import Outcome, Trial

DEFAULT_SEEDS = 5
DEFAULT_GAMES, MAX_GAMES = 200, 1_000_000
MAX_LEARNERS = 50


class _Size(Strict):
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)]
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)]


def experiment(
    game: str,
    learners: Iterable[LearnerLike] | Mapping[str, LearnerLike] | LearnerLike,
    *,
    seeds: int = DEFAULT_SEEDS,
    steps: int | None = None,
    time: float | str | None = None,
    name: str | None = None,
    games: int = DEFAULT_GAMES,
    opponent: AgentLike | None = None,
    against: AgentLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **flags: Unpack[BotFlags],
) -> Experiment:
    """Train each learner on several seeds, and score every model on the same unseen `games`.

    Among rivals, models train against `opponent` and are scored `against` another agent: by
    default that opponent, or else random moves. The same `name` continues an experiment.
    """
    size, budget = check(_Size, {"seeds": seeds, "games": games}), read_budget(time, steps)
    shared = {"seed": seed, "jobs": jobs, "cluster": cluster}
    context = set_up(game, only_bot_flags(flags) | shared)
    context.game._require_arrays("training")
    if name is not None:
        check_name("experiment", name)
    trainees = _labelled(context, learners)
    plan = ExperimentPlan(context, budget, size.games, opponent, against)
    folder = ExperimentFolder(context.project.home)
    with folder.claim(name, f"{context.game.name}-experiment") as name:
        words = ["experiment", context.source.label, *(typed for typed, _ in trainees.values())]
        more = {"seeds": size.seeds, "name": name, "seed": context.flags.seed, **flags}
        record = ExperimentRecord(
            set_up=plan.set_up(),
            learners=[plan.learner(label, trainee) for label, (_, trainee) in trainees.items()],
            seeds=size.seeds,
            command=command_line(words, plan.flags() | more),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        stored = StoredExperiment(folder.path(name), record, {})
        if name in folder:
            stored = _continued(folder.load(name), record)
        pending = {
            each.run_name(count): (each.label, plan.numbered_trial(*trainees[each.label], count))
            # Seed by seed, so that under --time every learner meets the same load.
            for count in range(1, size.seeds + 1)
            for each in record.learners
            if each.run_name(count) not in stored.record.runs
        }
        _run(plan, stored, pending)
    return summarise_experiment(stored)


def _labelled(
    context: Context, learners: Iterable[LearnerLike] | Mapping[str, LearnerLike] | LearnerLike
) -> dict[str, tuple[str, Trainee]]:
    """By label: each as a command line would name it, and the learner itself."""
    given: list[tuple[str | None, Any]] = (
        list(learners.items())
        if isinstance(learners, Mapping)
        else [(None, each) for each in as_list(learners)]
    )
    if not 1 <= len(given) <= MAX_LEARNERS:
        raise InputError(f"an experiment takes 1 to {MAX_LEARNERS} learners, not {len(given)}")
    found: dict[str, tuple[str, Trainee]] = {}
    for label, learner in given:
        if isinstance(learner, str) and label is None:
            label, learner = split_label(learner)
        trainee, text = find_trainee(context, learner), typed_as(learner)
        stem = label or text
        copies = (f"{stem}#{copy}" for copy in range(2, MAX_LEARNERS + 1))
        free = next(each for each in (stem, *copies) if each not in found)
        found[free] = f"{label}={text}" if label else text, trainee
    return found


def _continued(stored: StoredExperiment, asked: ExperimentRecord) -> StoredExperiment:
    before, name = stored.record, stored.folder.name
    for what, value in asked.set_up.decisive.items():
        if before.set_up.decisive.get(what) != value:
            raise InputError(
                f"cannot continue the experiment '{name}': {what} has changed, here or in a file. "
                f"Undo that, or choose another --name. It was run as: {before.command}"
            )
    identities = {each.label: each.identity for each in before.learners}
    for each in asked.learners:
        if identities.get(each.label, each.identity) != each.identity:
            notice(f"{each.label} has changed, so its earlier runs do not count.")
    kept = {"runs": before.runs, "created": before.created}
    return replace(stored, record=asked.model_copy(update=kept))


def _run(
    plan: ExperimentPlan, stored: StoredExperiment, pending: dict[str, tuple[str, Trial]]
) -> None:
    if not pending:
        stored.save()
        return
    context, trials = plan.context, [trial for _, trial in pending.values()]
    with task_pool(min(context.jobs, len(trials)), context.flags.cluster, trials) as pool:
        stored.save()
        names = {pool.submit(trial.run): name for name, (_, trial) in pending.items()}
        try:
            with progress_bar() as bar:
                task = bar.add_task("Training", total=len(names), status="")
                # Asking a cluster for its size notices the loss of all its workers.
                while names and pool.count:
                    for future in wait(names, 1, FIRST_COMPLETED).done:
                        label, trial = pending[name := names.pop(future)]
                        try:
                            outcome = future.result()
                        except ArenaError as error:
                            raise type(error)(
                                f"{label}, seed {trial.info.seed}: {error}"
                            ) from error
                        plan.check_unchanged()
                        _add(stored, name, label, outcome)
                        bar.update(task, advance=1, status=f"{len(names)} runs to go")
        except BaseException:
            name = shell_words(stored.folder.name)
            notice(f"Stopped. To go on, repeat the command with --name {name}")
            raise


def _add(stored: StoredExperiment, name: str, label: str, outcome: Outcome) -> None:
    info = outcome.model.info
    outcome.model.save(stored.model_path(name))
    stored.scores[name] = outcome.scores
    stored.record.runs[name] = FinishedRun(
        seed=info.seed,
        curve=info.curve,
        diverged=outcome.diverged,
        has_learned=outcome.has_learned,
        rival_forfeits=outcome.rival_forfeits,
    )
    stored.save()
    notice(f"{label}, seed {info.seed}: {number(float(outcome.scores.mean()))}")
