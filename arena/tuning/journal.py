"""One file for each search, which holds all that it has found so that it can be resumed."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import pydantic

from arena.errors import InputError
from arena.files import remove_partials, write_whole
from arena.store.locks import lock_new_name, write_lock
from arena.store.names import check_name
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
    """With the sole right to write the journal `name`, or else one with a new name."""

    def path(name: str) -> Path:
        return home / "tuning" / f"{name}.json"

    @contextlib.contextmanager
    def lock(name: str) -> Iterator[str]:
        file = home / "locks" / "tuning" / f"{name}.lock"
        with write_lock(file, path(name), f"running the search '{name}'"):
            remove_partials(path(name))
            yield name

    if name is None:
        locked = lock_new_name(lock, lambda each: path(each).exists(), stem)
    else:
        locked = lock(check_name("search", name))
    with locked as chosen:
        yield Journal(path(chosen))
