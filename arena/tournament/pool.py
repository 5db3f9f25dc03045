"""Calls functions in other processes: on this machine, or on a Dask cluster."""

import contextlib
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar

import cloudpickle

from arena.errors import ArenaError, InputError
from arena.processes import ONE_THREAD, TaskPool, begin_worker, process_pool

T = TypeVar("T")


@contextlib.contextmanager
def task_pool(jobs: int, cluster: str | None, needs: Iterable[object] = ()) -> Iterator[TaskPool]:
    """`jobs` processes here, or else the workers of the scheduler at the address `cluster`.

    `needs` is whatever the tasks will refer to, such as a game's source, entrants and specs.
    A cluster is checked for the plugins that they name, and their files are read now.
    """
    pool = cluster_pool(cluster, needs) if cluster else LocalPool(jobs)
    with contextlib.closing(pool):
        try:
            yield pool
        except BrokenExecutor as error:
            raise ArenaError("a worker process died") from error


def cluster_pool(address: str, needs: Iterable[object], crash_advice: str = "") -> TaskPool:
    """Imports Dask only when a cluster is asked for."""
    if importlib.util.find_spec("distributed") is None:
        raise InputError('--cluster needs Dask: pip install "game-ai-arena[cluster]"')
    from arena.tournament.cluster.client import ClusterPool

    return ClusterPool(address, needs, crash_advice)


class LocalPool:
    """Its processes start when they are first needed."""

    def __init__(self, count: int, pinned: bool = False) -> None:
        """If `pinned`, each keeps to a core with its children, provided that there is one each."""
        self.count = count
        self._cores = _queue_of_cores(count) if pinned else None
        self._executors: dict[int | None, Any] = {}

    def submit(self, function: Callable[..., T], *args: Any, lane: int | None = None) -> Future[T]:
        call = cloudpickle.dumps((function, args))
        if lane not in self._executors:
            count = self.count if lane is None else 1
            self._executors[lane] = process_pool(
                count, initializer=_begin, initargs=(os.getpid(), self._cores), env=ONE_THREAD
            )
        future: Future[T] = self._executors[lane].submit(_run, call)
        return future

    def close(self) -> None:
        while self._executors:
            self._executors.popitem()[1].shutdown(kill_workers=True)


def _queue_of_cores(count: int) -> Any:
    """None with cores to spare, as two commands might then choose the same ones."""
    cores: set[int] = set()
    if sys.platform == "linux":
        cores = os.sched_getaffinity(0)
    if len(cores) != count:
        return None
    from loky.backend import get_context

    queue = get_context().SimpleQueue()
    for core in cores:
        queue.put(core)
    return queue


def _begin(parent_id: int, cores: Any) -> None:
    if sys.platform == "linux" and cores:
        cores.put(core := cores.get())  # Back at the end, so that no worker ever waits for one.
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, [core])
    begin_worker(parent_id)


def _run(call: bytes) -> Any:
    # A task that prints must not corrupt the results on standard output.
    with contextlib.redirect_stdout(sys.stderr):
        function, args = pickle.loads(call)
        return function(*args)
