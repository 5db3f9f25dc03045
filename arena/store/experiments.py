"""Stored experiments. Each is a folder with one record of results, and a model for each run."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from arena.engine.rules import Array
from arena.errors import InputError
from arena.store.locks import lock_new_name, write_lock
from arena.store.models import SUFFIX, Interval
from arena.store.names import is_valid_name
from arena.store.tensors import load_tensors, save_tensors

_RECORD = "results.experiment"


class SetUp(pydantic.BaseModel, frozen=True):
    """What every run of an experiment shares."""

    game: str
    seed: int
    steps: int | None
    seconds: float | None
    rounds: int
    games: int
    by_score: bool
    opponent: str | None
    against: str | None
    """None with no rivals."""
    decisive: dict[str, Any]
    """All that must stay the same if the experiment is to continue, by a name for messages."""


class StoredLearner(pydantic.BaseModel, frozen=True):
    label: str
    name: str
    identity: str
    """A hash of its code's version and its options."""

    def run_name(self, number: int) -> str:
        return f"{re.sub(r'[^a-zA-Z0-9-]', '_', self.name)[:40]}-{self.identity[:12]}-{number}"


class FinishedRun(pydantic.BaseModel, frozen=True):
    seed: int
    curve: list[Interval]
    diverged: bool
    has_learned: bool
    rival_forfeits: int


class ExperimentRecord(pydantic.BaseModel):
    set_up: SetUp
    learners: list[StoredLearner]
    seeds: int
    command: str
    created: str
    runs: dict[str, FinishedRun] = {}
    """By name. Those of learners that have since been left out stay."""


@dataclass
class StoredExperiment:
    folder: Path
    record: ExperimentRecord
    scores: dict[str, Array]
    """By a run's name, its score in each round."""

    def model_path(self, run: str) -> Path:
        return self.folder / f"{run}{SUFFIX}"

    def finished(self, learner: StoredLearner) -> list[str]:
        names = (learner.run_name(number) for number in range(1, self.record.seeds + 1))
        return [name for name in names if name in self.record.runs]

    def scores_of(self, learner: StoredLearner) -> Array:
        """(runs, rounds)."""
        rows = [self.scores[name] for name in self.finished(learner)]
        return np.array(rows, np.float64).reshape(len(rows), self.record.set_up.rounds)

    def save(self) -> None:
        save_tensors(self.folder / _RECORD, self.scores, self.record.model_dump(mode="json"))


class ExperimentFolder:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / "experiments"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and is_valid_name(name) and self._record(name).is_file()

    def names(self) -> list[str]:
        """The latest comes last."""
        records = sorted(self._folder.glob(f"*/{_RECORD}"), key=lambda path: path.stat().st_mtime)
        return [path.parent.name for path in records]

    def path(self, name: str) -> Path:
        return self._folder / name

    def load(self, name: str) -> StoredExperiment:
        try:
            scores, facts = load_tensors(self._record(name))
            return StoredExperiment(self.path(name), ExperimentRecord.model_validate(facts), scores)
        except (InputError, pydantic.ValidationError) as error:
            raise InputError(f"cannot read the experiment '{name}': {error}") from error

    def claim(self, wanted: str | None, stem: str) -> contextlib.AbstractContextManager[str]:
        """The sole right to write the experiment `wanted`, or else one with a new name."""
        return self._lock(wanted) if wanted else lock_new_name(self._lock, self.__contains__, stem)

    def remove(self, name: str) -> None:
        with self._lock(name):
            self._record(name).unlink()
            shutil.rmtree(self.path(name), ignore_errors=True)

    @contextlib.contextmanager
    def _lock(self, name: str) -> Iterator[str]:
        file = self._home / "locks" / "experiments" / name
        with write_lock(file, self.path(name), f"running '{name}'"):
            yield name

    def _record(self, name: str) -> Path:
        return self.path(name) / _RECORD
