"""How arena's own processes share the machine. Every command imports this, so it is light."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")

# A bot or a worker has one core; libraries that spread over all of them would slow other games.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class TaskPool(Protocol):
    """Each process has one thread, runs one task at a time, and is used again."""

    @property
    def count(self) -> int:
        """How many tasks can run at once. Asked often, and may raise if the workers are lost."""

    def submit(self, function: Callable[..., T], *args: Any, lane: int | None = None) -> Future[T]:
        """The arguments are copied at once. A task whose Dask worker is lost is run again.

        The tasks of a `lane` run in order, in a process of their own while its worker lasts.
        """

    def close(self) -> None:
        """Abandon unfinished tasks, and leave no process behind."""


def all_cores() -> int:
    """Those that this process may use, which in a container can be fewer than there are."""
    import loky

    return int(loky.cpu_count())


def process_pool(count: int, env: dict[str, str], **options: Any) -> Any:
    """A loky executor that neither restarts a worker for growing nor complains after a kill."""
    import loky
    from loky.backend import resource_tracker

    # The tracker is a process that takes these options. It cleans up anyway, so needs no warning.
    sys.warnoptions.append("ignore:resource_tracker")
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()
    env = {**env, "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}  # Loading an agent looks like a leak.
    return loky.ProcessPoolExecutor(count, env=env, **options)


def collect_seldom() -> None:
    """Scanning Numba's and SciPy's objects, as they load and at exit, is a third of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def begin_worker(parent_id: int) -> None:
    """Call it before slow imports. The process then lasts exactly as long as its parent."""
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_exit_with_parent, args=(parent_id,), daemon=True).start()


def _exit_with_parent(parent_id: int) -> None:
    """After `kill -9` nobody is left to tell a worker to stop."""
    import psutil

    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    finally:
        os._exit(1)
