"""One file for each search, which holds all that it has found so that it can be resumed."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import filelock
import pydantic

from arena.errors import ArenaError, InputError
from arena.files import remove_partials, write_whole
from arena.store.names import check_name, numbered
from arena.store.run import EntrantVersion
from arena.tuning.result import Confirmation
from arena.tuning.scores import Tally
from arena.tuning.space import Setting


class Progress(pydantic.BaseModel, extra="forbid"):
    format: Literal[1] = 1
    seed: int
    setup: dict[str, str] = {}
    """What must stay the same for its scores to be comparable, by the words that name it."""
    versions: list[EntrantVersion] = []
    """The agent and its rivals, with every file that they have been seen to read."""
    trials: list[Setting] = []
    tallies: dict[str, Tally] = {}
    confirmations: dict[str, Confirmation] = {}


class Journal:
    def __init__(self, path: Path) -> None:
        self.name, self._path = path.stem, path

    def read(self) -> Progress | None:
        try:
            return Progress.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {self._path}: {error.strerror}") from error
        except pydantic.ValidationError as error:
            raise InputError(
                f"{self._path} is damaged, or from a later arena; delete it or use another --name"
            ) from error

    def write(self, progress: Progress) -> None:
        write_whole(self._path, progress.model_dump_json(exclude_defaults=True).encode())

    def changed(self, what: str) -> InputError:
        return InputError(
            f"cannot continue the search '{self.name}': {what} has changed; use another --name"
        )


@contextlib.contextmanager
def open_journal(home: Path, name: str | None, stem: str) -> Iterator[Journal]:
    """With the sole right to write it, which the system frees if this process is killed."""
    folder = home / "tuning"
    taken = {path.stem for path in folder.glob("*.json")}
    while True:
        chosen = numbered(stem, taken) if name is None else check_name("search", name)
        path, lock_path = folder / f"{chosen}.json", home / "locks" / "tuning" / f"{chosen}.lock"
        lock = filelock.FileLock(lock_path, blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            if name is not None:
                raise InputError(f"another command is running the search '{name}'") from None
        except OSError as error:
            raise ArenaError(f"cannot write {path}: {error.strerror}") from error
        else:
            if name is not None or not path.exists():
                break
            lock.release()
        taken.add(chosen)
    try:
        remove_partials(path)
        yield Journal(path)
    finally:
        lock.release()
