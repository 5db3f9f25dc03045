"""Saves the model, checkpoint and snapshots, often enough that a crash loses little."""

import math
import time

from arena.store.models import Model, ModelFolder
from arena.training.loop import INTERVALS, TrainingRun

_CHECKPOINT_SECONDS = 60
_SNAPSHOT_BYTES = 256 * 2**20  # For one run. A large model gets fewer snapshots.


class Keeper:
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
        if self._intervals % max(1, math.ceil(INTERVALS * latest.size / _SNAPSHOT_BYTES)) == 0:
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
