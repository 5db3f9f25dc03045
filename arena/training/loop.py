"""Runs a trainer against a budget: validates, keeps the best model, and saves checkpoints."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena.engine.agent import Agent
from arena.engine.compilation.kernels import working_clock
from arena.engine.game import Game
from arena.errors import InputError
from arena.plugins.options import Signature
from arena.plugins.specs import AgentSpec
from arena.store.models import Interval, Model, ModelFolder, ModelInfo
from arena.store.tensors import load_tensors, save_tensors
from arena.terminal import progress_bar
from arena.training.pool import Pool
from arena.training.trainer import Trainer, Training
from arena.training.validation import Validation

INTERVALS = 20
_LEARNING_PER_VALIDATION = 6  # Under a time budget, validation gets at most a seventh of it.
_CHECKPOINT_SECONDS = 60
_SNAPSHOT_BYTES = 256 * 2**20  # For one run. A large model gets fewer snapshots.


@dataclass(frozen=True)
class Budget:
    """Seconds or steps. Only a budget of steps gives the same model every time."""

    seconds: float | None = None
    steps: int | None = None
    target: float | None = None
    """A validation score at which to stop early."""


def trainer_signature(spec: AgentSpec) -> Signature:
    if spec.trainer is None:
        raise InputError(f"{spec.name} does not learn, so there is nothing to train")
    return Signature(spec.load(spec.trainer), spec.name, skip=1)


def agent_signature(spec: AgentSpec) -> Signature:
    return Signature(spec.load(), spec.name, skip=2 if spec.trainer else 1)


class TrainingRun:
    def __init__(
        self, spec: AgentSpec, game: Game, info: ModelInfo, jobs: int, opponent: Agent | None
    ) -> None:
        self._info = info
        self._training = Training(game, info.seed, jobs, opponent)
        self.trainer: Trainer = trainer_signature(spec).call(info.options, self._training)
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

    @property
    def model(self) -> Model:
        """The best weights so far, with the whole learning curve."""
        if self._best is None:
            raise RuntimeError("nothing has been trained yet")
        return Model(self._best.weights, self._best.info.model_copy(update={"curve": self.curve}))

    def run(
        self, budget: Budget, title: str, on_interval: Callable[[Interval, Model], None]
    ) -> None:
        """Train for `budget` more. Ctrl-C ends it early, after one last interval.

        `on_interval` is given the latest weights, which may change once it has returned.
        """
        started = working_clock() - self.seconds
        begin = self._spent(budget)
        amount = budget.steps or budget.seconds or 0
        spacing = max(amount / INTERVALS, self.trainer.validation_gap if budget.steps else 0)
        end, due = begin + amount, begin + spacing
        with self._catching_interrupt(), progress_bar() as bar:
            task = bar.add_task(title, total=amount, status="")
            finished = False
            while not finished:
                self._training.progress = min(1.0, self._spent(budget) / end)
                self.steps += self.trainer.learn()
                self.seconds = working_clock() - started
                finished = self.interrupted or self._spent(budget) >= end
                if finished or self._spent(budget) >= due:
                    latest = self._latest()
                    interval = self._validate(latest)
                    on_interval(interval, latest)
                    finished |= budget.target is not None and interval.score >= budget.target
                    if self._pool and not finished:
                        self.fill_pool([_frozen(latest)])
                    cost = 0 if budget.steps else working_clock() - started - self.seconds
                    pause = max(spacing, cost * (1 + _LEARNING_PER_VALIDATION))
                    due = self._spent(budget) + pause
                status = f"{self.steps:,} steps"
                bar.update(task, completed=self._spent(budget) - begin, status=status)

    def save_checkpoint(self, path: Path) -> None:
        facts = {
            "steps": self.steps,
            "seconds": self.seconds,
            "seeds_used": self._training._seeds_used,
            "rng": self._training.rng.bit_generator.state,
        }
        save_tensors(path, self.trainer.checkpoint(), facts)

    def resume(self, model: Model, checkpoint: Path) -> None:
        arrays, facts = load_tensors(checkpoint)
        self.steps, self.seconds = facts["steps"], facts["seconds"]
        self._training._seeds_used = facts["seeds_used"]
        self._training.rng.bit_generator.state = facts["rng"]
        self.trainer.restore(arrays)
        self._best, self.curve = model, list(model.info.curve)

    def fill_pool(self, new_members: list[Model]) -> None:
        if self._pool:
            learner = self._latest()
            agents = [self._build(model) for model in new_members]
            self._pool.admit(agents, lambda member: self._validation.share(learner, member))

    def _latest(self) -> Model:
        return Model(self.trainer.weights(), self._info.model_copy(update={"steps": self.steps}))

    def _spent(self, budget: Budget) -> float:
        return self.steps if budget.steps else self.seconds

    def _validate(self, model: Model) -> Interval:
        verdict = self._validation.judge(model, self._best and self.model)
        if verdict.best:
            self._best = None  # Frees a large model before its successor is copied.
            self._best = _frozen(model)
        wins, draws, losses = self._training._results.tolist()
        self._training._results[:] = 0
        interval = Interval(
            steps=self.steps,
            seconds=round(self.seconds, 2),
            training_results=(wins, draws, losses) if wins or draws or losses else None,
            **vars(verdict),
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


def _frozen(model: Model) -> Model:
    """A copy that the trainer cannot change."""
    return Model({name: np.array(array) for name, array in model.weights.items()}, model.info)


class ModelSaver:
    def __init__(
        self, training: TrainingRun, models: ModelFolder, name: str | None, claimed: bool
    ) -> None:
        self._training = training
        self._models = models
        self._wanted = name
        self._name = name if claimed else None
        self._saved_at = -math.inf
        self._intervals = 0

    def on_interval(self, latest: Model) -> None:
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self.save()
        self._intervals += 1
        if self._intervals % max(1, math.ceil(INTERVALS * latest._bytes / _SNAPSHOT_BYTES)) == 0:
            latest.save(self._models.snapshot_path(self._claim(), latest.info.steps))

    def save(self) -> str:
        """Write the best model and the checkpoint. Returns the model's name."""
        name = self._claim()
        self._training.model.save(self._models.path(name))
        self._training.save_checkpoint(self._models.checkpoint_path(name))
        self._saved_at = time.monotonic()
        return name

    def _claim(self) -> str:
        info = self._training.model.info
        self._name = self._name or self._models.claim(self._wanted, f"{info.game}-{info.agent}")
        return self._name
