"""The folder that holds a user's own models, with their checkpoints and snapshots."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError
from arena.files import remove_partials
from arena.store.locks import lock_new_name, write_lock
from arena.store.models import SUFFIX, load_info, misfit
from arena.store.names import is_valid_name

MOST_NAME_BYTES = 240  # A file's name holds 255, with its suffix.


class ModelFolder:
    def __init__(self, home: Path) -> None:
        self._folder = home / "models"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and is_valid_name(name) and _has_content(self.path(name))

    def path(self, name: str) -> Path:
        return self._folder / f"{name}{SUFFIX}"

    def checkpoint_path(self, name: str) -> Path:
        return self._folder / f"{name}.checkpoint"

    def snapshot_path(self, name: str, steps: int) -> Path:
        return self._snapshot_folder(name) / f"{steps}{SUFFIX}"

    def snapshots(self, name: str) -> list[int]:
        """The steps at which the weights of a model's training run were kept, in order."""
        stems = (path.stem for path in self._snapshot_folder(name).glob(f"*{SUFFIX}"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def drop_snapshots(self, name: str, after: int) -> None:
        for steps in self.snapshots(name):
            if steps > after:
                self.snapshot_path(name, steps).unlink()

    def _snapshot_folder(self, name: str) -> Path:
        return self._folder / f"{name}.snapshots"

    def names(self) -> list[str]:
        """The latest comes last."""
        paths = filter(_has_content, self._folder.glob(f"*{SUFFIX}"))
        return [path.stem for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns)]

    def latest(self, agent: str, game: Game) -> str | None:
        return next(self.fitting(game, agent), None)

    def fitting(self, game: Game, agent: str | None = None) -> Iterator[str]:
        """Those that can play `game`, the latest first."""
        for name in reversed(self.names()):
            try:
                info = load_info(self.path(name))
            except InputError:
                continue  # `arena list models` reports it.
            if agent in (None, info.agent) and misfit(info, game) is None:
                yield name

    @contextlib.contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """The sole right to write a model. It clears what a killed command left half written."""
        file = self._folder.parent / "locks" / f"{name}.lock"
        with write_lock(file, self.path(name), f"training the model '{name}'"):
            remove_partials(self.path(name))
            remove_partials(self.checkpoint_path(name))
            for partial in self._snapshot_folder(name).glob(".*"):
                shutil.rmtree(partial, ignore_errors=True)
            yield

    @contextlib.contextmanager
    def claim(self, wanted: str | None, stem: str) -> Iterator[str]:
        """Lock a new name: `wanted`, unless another command has taken it."""
        with lock_new_name(self.lock, self.__contains__, wanted or stem, wanted) as name:
            self.drop_snapshots(name, after=0)  # Left by a model deleted by hand.
            yield name

    def remove(self, name: str) -> None:
        with self.lock(name):
            shutil.rmtree(self._snapshot_folder(name), ignore_errors=True)
            self.checkpoint_path(name).unlink(missing_ok=True)
            self.path(name).unlink()


def _has_content(path: Path) -> bool:
    """An earlier release reserved a name with an empty file, which a kill could leave behind."""
    return os.path.isfile(path) and path.stat().st_size > 0  # noqa: PTH113 - never raises
