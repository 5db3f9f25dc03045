"""Runs a trainer against a budget: validates, and keeps the best model."""

import math
import operator
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena.engine.agent import Agent
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.errors import ArenaError, InputError
from arena.plugins.signatures import agent_signature, trainer_signature
from arena.plugins.specs import AgentSpec
from arena.store.models import Interval, Model, ModelInfo
from arena.store.tensors import load_tensors, save_tensors
from arena.terminal import notice, progress_bar
from arena.training.metrics import Row, Sink, read_metrics
from arena.training.pool import Pool
from arena.training.tasks import Processes, Tasks
from arena.training.trainer import Trainer, Training
from arena.training.validation import Validation, ValidationResult

INTERVALS = 20
_ROWS_OF_METRICS = 400
_MOST_IDLE_CALLS = 100_000
_STEPS_PER_COPY = 2**11  # In self-play from one seat, how stale the other seats' weights may grow.
_LEARNING_PER_VALIDATION = 6  # Under a time budget, validation gets at most a seventh of it.
_LEAST_VALIDATION_SECONDS, _VALIDATION_SHARE = 10.0, 0.1  # What one may take, of a time budget.


@dataclass(frozen=True)
class Budget:
    """Seconds or steps. Only a budget of steps gives the same model every time."""

    seconds: float | None = None
    steps: int | None = None
    target: float | None = None
    """A validation score at which to stop early."""

    def is_met_by(self, score: float | None) -> bool:
        return self.target is not None and score is not None and score >= self.target


class Diverged(ArenaError):
    """A weight is no longer a number."""


class TrainingRun:
    def __init__(
        self,
        spec: AgentSpec,
        game: Game,
        info: ModelInfo,
        jobs: int,
        opponent: Agent | None,
        processes: Processes | None = None,
    ) -> None:
        self.info = info
        self._origin = info.model_dump(mode="json", include={"agent", "options", "game", "seed"})
        self._training = Training(game, info.seed, jobs, opponent)
        self._tasks = self._training._tasks = Tasks(spec, processes)
        self.both_sides = game.players == 2 and self._training.opponent is None
        """Whether the learner moves for both sides."""
        if self.both_sides and game._hides_actions:
            notice(
                f"Self-play assumes that both players see the whole position. If {game.name} "
                "has secrets, train with --opponent pool."
            )
        if self._training._copies:
            self._training._copies.uses_history = getattr(spec.load(), "uses_history", False)
        self._copied_at = 0
        self.trainer: Trainer = trainer_signature(spec).call(info.options, self._training)
        if processes and processes.on_cluster and not self.trainer.uses_cluster:
            raise InputError(
                f"{spec.name} cannot use a cluster as it is set up, so leave out --cluster. "
                "`arena experiment --cluster` can train its seeds there."
            )
        player = agent_signature(spec)
        self._build: Callable[[Model], Agent] = lambda model: player.call({}, game, model)
        self._pool = opponent if isinstance(opponent, Pool) else None
        rival, games = None if self._pool else opponent, self.trainer.validation_games
        self._validation = Validation(game, info.seed, rival, self._build, games)
        self._best: Model | None = None
        self.curve: list[Interval] = []
        self.steps = 0
        self.seconds = 0.0
        self.interrupted = False
        self.sinks: list[Sink] = []
        self._idle_calls = 0

    @property
    def model(self) -> Model:
        """The best weights so far, with the whole learning curve."""
        if self._best is None:
            raise RuntimeError("nothing has been trained yet")
        return Model(self._best.weights, self._best.info.model_copy(update={"curve": self.curve}))

    def run(
        self,
        budget: Budget,
        title: str | None = None,
        on_interval: Callable[[Interval, Model], None] = lambda *_: None,
    ) -> None:
        """Train for `budget` more. Ctrl-C ends it early, after one last interval.

        `title` is the progress bar's, if there is to be one. `on_interval` is given the latest
        weights, which may change once it has returned.
        """
        started = working_clock() - self.seconds
        self._training.repeatable = bool(budget.steps)
        begin = self._spent(budget)
        amount = budget.steps or budget.seconds or 0
        spacing = max(amount / INTERVALS, self.trainer.validation_gap if budget.steps else 0)
        end, due, metrics_due = begin + amount, begin + spacing, begin
        allowed = max(_LEAST_VALIDATION_SECONDS, _VALIDATION_SHARE * amount)
        with self._catching_interrupt(), progress_bar(shown=title is not None) as bar:
            task = bar.add_task(title or "", total=amount, status="")
            self._validation.on_progress = lambda status: bar.update(task, status=status)
            finished = False
            while not finished:
                self._training.progress = min(1.0, self._spent(budget) / end)
                self._learn(budget)
                self.seconds = learned_until = working_clock() - started
                finished = self.interrupted or self._spent(budget) >= end
                if finished or self._spent(budget) >= due:
                    latest = self._latest()
                    best = self._best and self.model
                    validated = self._validation.judge(
                        latest, best, None if budget.steps else allowed
                    )
                    del best  # So that a large model is freed before its successor is copied.
                    self.seconds = working_clock() - started
                    interval = self._note(latest, validated)
                    on_interval(interval, latest)
                    finished |= self._spent(budget) >= end or budget.is_met_by(interval.score)
                    if self._pool and not finished:
                        self.fill_pool([_frozen(latest)])
                    cost = 0 if budget.steps else working_clock() - started - learned_until
                    due = self._spent(budget) + max(spacing, cost * _LEARNING_PER_VALIDATION)
                elif self.sinks and self._spent(budget) >= metrics_due:
                    self._report(read_metrics(self.trainer))
                    metrics_due = self._spent(budget) + amount / _ROWS_OF_METRICS
                status = f"{self.steps:,} steps"
                bar.update(task, completed=self._spent(budget) - begin, status=status)
        if not self.trainer.has_learned():
            notice("Training ended before the first update, so the model has learned nothing.")

    def save_checkpoint(self, path: Path) -> None:
        facts = {
            "origin": self._origin,
            "steps": self.steps,
            "seconds": self.seconds,
            "seeds_used": self._training._seeds_used,
            "rng": self._training.rng.bit_generator.state,
        }
        save_tensors(path, self.trainer.checkpoint(), facts)

    def start_from(self, model: Model) -> None:
        self.trainer.start_from(model)
        self._copy_learner()

    def resume(self, model: Model, checkpoint: Path) -> None:
        arrays, facts = load_tensors(checkpoint)
        self.steps, self.seconds = facts.get("steps", 0), facts.get("seconds", 0)
        points = [(each.steps, each.seconds) for each in model.info.curve]
        on_curve = (self.steps, round(self.seconds, 2)) in points
        if not on_curve or facts.get("origin", self._origin) != self._origin:
            raise InputError(f"cannot resume: {checkpoint} belongs to another model")
        self._training._seeds_used = facts["seeds_used"]
        self._training.rng.bit_generator.state = facts["rng"]
        self.trainer.restore(arrays)
        self._best, self.curve = model, list(model.info.curve)
        self._copy_learner()

    def _learn(self, budget: Budget) -> None:
        played = self.trainer.learn()
        try:
            self.steps += operator.index(played)
        except TypeError:
            raise ArenaError(f"learn() must return the steps played, not {played!r}") from None
        self._idle_calls = 0 if played > 0 else self._idle_calls + 1
        if budget.steps and self._idle_calls > _MOST_IDLE_CALLS:
            raise ArenaError("learn() keeps returning no steps, so --steps would never be reached")
        if self.steps - self._copied_at >= _STEPS_PER_COPY:
            self._copy_learner()

    def _report(self, figures: Row) -> None:
        for sink in self.sinks:
            sink({"steps": self.steps, "seconds": round(self.seconds, 2), **figures})

    def _copy_learner(self) -> None:
        if copies := self._training._copies:
            copies.become(self._past_self(_frozen(self._latest())))
            self._copied_at = self.steps

    def fill_pool(self, new_members: list[Model]) -> None:
        if self._pool:
            learner = self._latest()
            agents = list(map(self._past_self, new_members))
            self._pool.admit(agents, lambda member: self._validation.share(learner, member))

    def _past_self(self, model: Model) -> Agent:
        self._tasks.note_past_self(agent := self._build(model), model)
        return agent

    def _latest(self) -> Model:
        weights = self.trainer.weights()
        if not isinstance(weights, dict) or not all(map(_is_numeric, weights.values())):
            raise ArenaError("weights() must return a dict of NumPy arrays of numbers")
        model = Model(weights, self.info.model_copy(update={"steps": self.steps}))
        if name := model._nan_array():
            self._validation.look_for_unsound_observations()
            raise Diverged(
                f"training diverged: after {self.steps:,} steps the array '{name}' holds a NaN; "
                "check the game's observations and rewards, or lower the learning rate"
            )
        return model

    def _spent(self, budget: Budget) -> float:
        return self.steps if budget.steps else self.seconds

    def _note(self, model: Model, validated: ValidationResult) -> Interval:
        if validated.best:
            self._best = None  # Frees a large model before its successor is copied.
            self._best = _frozen(model)
        wins, draws, losses = self._training._results.tolist()
        self._training._results[:] = 0
        metrics = read_metrics(self.trainer)
        self._report(metrics if validated.score is None else {"score": validated.score, **metrics})
        interval = Interval(
            metrics={name: value for name, value in metrics.items() if math.isfinite(value)},
            steps=self.steps,
            seconds=round(self.seconds, 2),
            training_results=(wins, draws, losses) if wins or draws or losses else None,
            **vars(validated),
        )
        self.curve.append(interval)
        return interval

    @contextmanager
    def _catching_interrupt(self) -> Iterator[None]:
        """Let the first Ctrl-C wait for a point where the trainer's state is whole."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)


def _is_numeric(array: object) -> bool:
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind != "O"


def _frozen(model: Model) -> Model:
    """A copy that the trainer cannot change."""
    return Model({name: np.array(array) for name, array in model.weights.items()}, model.info)
