"""Saves a training run's best model, its checkpoint and its snapshots as it goes."""

import contextlib
import math
import time

from arena.store.model_folder import ModelFolder
from arena.store.models import Model
from arena.training.loop import INTERVALS, TrainingRun

_CHECKPOINT_SECONDS = 60
_SNAPSHOT_BYTES = 256 * 2**20  # For one run. A large model gets fewer snapshots.


class ModelSaver:
    """`name` must be locked for as long as this is in use."""

    def __init__(self, training: TrainingRun, models: ModelFolder, name: str) -> None:
        self._training, self._models, self._name = training, models, name
        self._saved_at = -math.inf
        self._intervals = 0

    def on_interval(self, latest: Model) -> None:
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self.save()
        self._intervals += 1
        if self._intervals % max(1, math.ceil(INTERVALS * latest._bytes / _SNAPSHOT_BYTES)) == 0:
            latest.save(self._models.snapshot_path(self._name, latest.info.steps))

    def save(self) -> None:
        """Whenever this is cut short, there is either no model, or one that can be resumed."""
        path, checkpoint = self._models.path(self._name), self._models.checkpoint_path(self._name)
        if self._name in self._models:
            self._training.model.save(path)
            self._training.save_checkpoint(checkpoint)
        else:
            with contextlib.ExitStack() as on_failure:
                self._training.save_checkpoint(checkpoint)
                on_failure.callback(checkpoint.unlink)
                self._training.model.save(path)
                on_failure.pop_all()
        self._saved_at = time.monotonic()
