"""Worker processes on this machine."""

import os
import signal
import threading
import time
from concurrent.futures import Future
from typing import Protocol

import loky
import psutil

from arena.bots.groups import ONE_THREAD
from arena.collector import collect_seldom
from arena.tournament.stage import Played, Stage, Task

_stages: dict[str, Stage] = {}


class Workers(Protocol):
    """Somewhere else to play tasks."""

    @property
    def count(self) -> int:
        """How many tasks can play at once. Asked often, and may raise if the workers are lost."""

    def submit(self, task: Task) -> Future[Played]: ...

    def close(self) -> None:
        """Abandon unfinished tasks, and leave no process behind."""


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._executor = loky.ProcessPoolExecutor(
            count, initializer=_begin, initargs=(os.getpid(),), env=ONE_THREAD
        )

    def submit(self, task: Task) -> Future[Played]:
        future: Future[Played] = self._executor.submit(_play, task)
        return future

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _begin(parent_id: int) -> None:
    collect_seldom()
    follow_parent(parent_id)


def follow_parent(parent_id: int) -> None:
    """Make this worker process last exactly as long as the one that started it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_exit_with_parent, args=(parent_id,), daemon=True).start()


def _exit_with_parent(parent_id: int) -> None:
    """After `kill -9` nobody is left to tell a worker to stop."""
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    finally:
        os._exit(1)


def _play(task: Task) -> Played:
    if task.source.key not in _stages:
        _stages[task.source.key] = Stage(task.source.load())
    return _stages[task.source.key].play(task)
