"""Lets only one command at a time write a model, an experiment or a search's journal."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.store.names import numbered_names


class InUse(InputError):
    """Another command holds the lock."""


@contextlib.contextmanager
def write_lock(file: Path, target: Path, activity: str) -> Iterator[None]:
    """Locks `file` in order to write `target`. The system frees it if this process is killed."""
    import filelock  # Slow to import, and a match does not need it.

    lock = filelock.FileLock(file, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InUse(f"another command is {activity}") from None
    except OSError as error:
        raise ArenaError(f"cannot write {target}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def lock_new_name(
    lock: Callable[[str], contextlib.AbstractContextManager[object]],
    is_stored: Callable[[str], bool],
    stem: str,
    wanted: str | None = None,
) -> Iterator[str]:
    """The first of `wanted`, `stem-1`, `stem-2` and so on that is neither stored nor locked."""
    for name in itertools.chain([wanted] if wanted else [], numbered_names(stem)):
        if is_stored(name):
            continue
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(lock(name))
            except InUse:
                continue
            if not is_stored(name):  # Another command may have just finished with it.
                yield name
                return
