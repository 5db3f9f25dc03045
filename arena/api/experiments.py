"""`experiment`."""

import contextlib
import json
import math
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Unpack

from pydantic import Field

from arena.engine.chance import text_key
from arena.engine.seeds import SHORT_SEEDS
from arena.errors import ArenaError, InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import BotFlags, Context, command_line, only_bot_flags, set_up
from arena.loading.flags import Strict, check
from arena.loading.games import files_hash, game_files
from arena.loading.names import split_label
from arena.loading.opponents import Opponent, find_opponent
from arena.loading.roster import AgentLike, as_list
from arena.loading.sources import file_state
from arena.loading.trainees import LearnerLike, Trainee, find_trainee, read_budget, typed_as
from arena.results.experiment import Experiment, summarise_experiment
from arena.store.experiments import (
    ExperimentFolder,
    FinishedRun,
    Learner,
    Record,
    SetUp,
    StoredExperiment,
)
from arena.store.names import check_name
from arena.terminal import notice, progress_bar, shell_words
from arena.text import number
from arena.tournament.pool import task_pool
from arena.tournament.trials import Outcome, Scoring, Trial, by_score
from arena.training.loop import Budget
from arena.training.pool import POOL

DEFAULT_SEEDS, MAX_SEEDS = 5, 1000
DEFAULT_GAMES, MAX_GAMES = 100, 1_000_000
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
    context.game.require_arrays("training")
    if name is not None:
        check_name("experiment", name)
    trainees = _labelled(context, learners)
    plan = _Plan(context, budget, size.games, opponent, against)
    folder = ExperimentFolder(context.project.home)
    with folder.lock(name, f"{context.game.name}-experiment") as name:
        words = ["experiment", context.source.label, *(typed for typed, _ in trainees.values())]
        more = {"seeds": size.seeds, "name": name, "seed": context.flags.seed, **flags}
        record = Record(
            set_up=plan.set_up(),
            learners=[_learner(label, trainee) for label, (_, trainee) in trainees.items()],
            seeds=size.seeds,
            command=command_line(words, plan.flags() | more),
            created=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        stored = StoredExperiment(folder.path(name), record, {})
        if name in folder:
            stored = _continued(folder.load(name), record)
        pending = {
            learner.run_name(count): (learner.label, plan.trial(*trainees[learner.label], count))
            # Seed by seed, so that under --time every learner meets the same load.
            for count in range(1, size.seeds + 1)
            for learner in record.learners
            if learner.run_name(count) not in stored.record.runs
        }
        _run(plan, stored, pending)
    return summarise_experiment(stored)


class _Plan:
    """What the runs of an experiment share."""

    def __init__(
        self,
        context: Context,
        budget: Budget,
        games: int,
        opponent: AgentLike | None,
        against: AgentLike | None,
    ) -> None:
        self.context, self._budget, self._seed = context, budget, context.flags.seed or 0
        self._opponent = find_opponent(context, opponent)
        has_rivals = context.game.group_size > 1
        if against is not None and not has_rivals:
            raise InputError(f"{context.source.label} has no rivals, so it takes no --against")
        if against is not None:
            entrant = context.roster.single(against, "--against")
            self._against = Opponent(entrant.info.spec, entrant)
        else:
            self._against = self._opponent if has_rivals else Opponent()
        if self._against.name == POOL:
            self._against = Opponent()
        self._rounds = math.ceil(games / context.game.group_size)
        entrants = [each.entrant for each in (self._opponent, self._against) if each.entrant]
        bundles = [context.source.files, *(entrant.recipe.files for entrant in entrants)]
        files = {each.root / name for each in bundles if each for name in each.names}
        self._states = {path: file_state(path) for path in files | game_files(context.game)}
        with contextlib.closing(LoadedAgents(context.game)) as loaded:
            self._against.build(loaded, context.limits)  # Refused now, and not after training.

    def set_up(self) -> SetUp:
        game, source = self.context.game, self.context.source
        rivals = {"--opponent": self._opponent, "--against": self._against}
        entrants = {flag: each.entrant for flag, each in rivals.items()}
        decisive: dict[str, Any] = {
            "the game": [source.key, files_hash(game)],
            "--seed": self._seed,
            "--steps or --time": [self._budget.steps, self._budget.seconds],
            "--games": self._rounds,
            **{flag: e.info.key if e else rivals[flag].name for flag, e in entrants.items()},
            "a limit on bots": asdict(self.context.limits) if any(entrants.values()) else None,
        }
        return SetUp(
            game=source.label,
            seed=self._seed,
            steps=self._budget.steps,
            seconds=self._budget.seconds,
            rounds=self._rounds,
            games=self._rounds * game.group_size,
            by_score=by_score(game),
            opponent=self._opponent.name,
            against=(self._against.name or "random moves") if game.group_size > 1 else None,
            decisive=decisive,
        )

    def flags(self) -> dict[str, Any]:
        games = self._rounds * self.context.game.group_size
        return self._training_flags() | {"games": games, "against": self._against.name}

    def trial(self, typed: str, trainee: Trainee, count: int) -> Trial:
        """Experiments with different seeds share no training run."""
        context, seed = self.context, (self._seed * MAX_SEEDS + count) % SHORT_SEEDS.stop
        words = ["train", context.source.label, split_label(typed)[1]]
        command = command_line(words, self._training_flags() | {"seed": seed})
        facts = {"command": command, "opponent": self._opponent.name}
        info = trainee.info(context, seed).model_copy(update=facts)
        scoring = Scoring(self._seed, self._rounds, self._against)
        return Trial(
            context.source, trainee.spec, info, self._budget, self._opponent, context.limits, scoring
        )

    def check_unchanged(self) -> None:
        for path, before in self._states.items():
            if file_state(path).written_since(before):
                raise ArenaError(f"{path} changed during the experiment; restore it to go on")

    def _training_flags(self) -> dict[str, Any]:
        budget = self._budget
        return {"steps": budget.steps, "time": budget.seconds, "opponent": self._opponent.name}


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


def _learner(label: str, trainee: Trainee) -> Learner:
    spec = trainee.spec
    key = text_key(spec.name, spec.version, json.dumps(trainee.options, sort_keys=True))
    return Learner(label=label, name=spec.name, identity=f"{key:016x}")


def _continued(stored: StoredExperiment, asked: Record) -> StoredExperiment:
    before, name = stored.record, stored.folder.name
    for what, value in asked.set_up.decisive.items():
        if before.set_up.decisive.get(what) != value:
            raise InputError(
                f"cannot continue the experiment '{name}': {what} has changed. "
                f"Choose another --name, or repeat: {before.command}"
            )
    identities = {each.label: each.identity for each in before.learners}
    for each in asked.learners:
        if identities.get(each.label, each.identity) != each.identity:
            notice(f"{each.label} has changed, so its earlier runs do not count.")
    kept = {"runs": before.runs, "created": before.created}
    return replace(stored, record=asked.model_copy(update=kept))


def _run(plan: _Plan, stored: StoredExperiment, pending: dict[str, tuple[str, Trial]]) -> None:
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
                            raise type(error)(f"{label}, seed {trial.info.seed}: {error}") from error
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
        rival_forfeits=outcome.rival_forfeits,
    )
    stored.save()
    notice(f"{label}, seed {info.seed}: {number(float(outcome.scores.mean()))}")
