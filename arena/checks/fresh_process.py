"""What only a new process can tell: what a plugin imports, and whether its games repeat there."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, TypeVar

from arena.plugins.registry import Registry
from arena.processes import process_pool

Returned = TypeVar("Returned")

HEAVY = ("gymnasium", "jax", "numba", "numpy", "pandas", "pygame", "scipy", "tensorflow", "torch")
_IDLE_SECONDS = 30  # Then it exits, even if the check was killed.


class FreshProcess:
    """A worker that hashes strings differently from this process. Import nothing heavy here."""

    def __init__(self) -> None:
        hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        self._executor = process_pool(
            1,
            timeout=_IDLE_SECONDS,
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),  # The parent decides what Ctrl-C means.
            env={"PYTHONHASHSEED": hash_seed},
        )

    def call(self, function: Callable[..., Returned], *args: Any) -> Returned:
        return self._executor.submit(_quietly, function, *args).result()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _quietly(function: Callable[..., Returned], *args: Any) -> Returned:
    with contextlib.redirect_stdout(sys.stderr):
        return function(*args)


def heavy_imports(plugin: str) -> list[str]:
    """The slow libraries that listing this plugin's games and agents loads."""
    before = set(sys.modules)
    Registry(entry_points(group="arena", name=plugin))
    return [name for name in HEAVY if name in sys.modules and name not in before]
