"""What a bot's processes and their threads are using, as the system reports it."""

import contextlib
import ctypes
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from arena.terminal import notice_once

_READINGS_A_SCAN = 10
_PROC_PIDTASKINFO = 4


class Activity(NamedTuple):
    runnable: bool
    """Whether any thread has a core or is waiting for one."""
    cpu: float
    """Seconds of processor time so far."""


class Usage:
    """Of the process `bot`, and of all that descend from `root`, which is it or its supervisor."""

    def __init__(self, bot: int, root: int) -> None:
        self._root: psutil.Process | None = None
        self._bot: set[psutil.Process] = set()
        with contextlib.suppress(psutil.Error):  # It may have exited already.
            self._root, self._bot = psutil.Process(root), {psutil.Process(bot)}
        self._processes = self._bot
        self._readings = 0

    def activity(self) -> Activity:
        is_runnable = _RUNNABLE_TESTS.get(sys.platform)
        if is_runnable is None:
            return Activity(False, 0.0)
        runnable = any(is_runnable(process.pid) for process in self._processes)
        if not runnable:  # It may be waiting for a new child. If not, its core is free for this.
            self._scan()
            runnable = any(is_runnable(process.pid) for process in self._processes)
        return Activity(runnable, sum(map(_cpu, self._processes)))

    def memory(self) -> int:
        """Resident bytes, leaving out shared libraries."""
        self._readings += 1
        if self._readings % _READINGS_A_SCAN == 0:
            self._scan()
        return sum(map(resident, self._processes))

    def _scan(self) -> None:
        """Finding children means listing every process, too much to do for each reading."""
        if self._root and self._is_alone(self._root.pid):
            self._processes = self._bot
        elif self._root:
            with contextlib.suppress(psutil.Error):
                self._processes = self._bot.union(self._root.children(recursive=True))

    def _is_alone(self, root: int) -> bool:
        """Most bots start no process, and Linux can show that at once."""
        bot = {process.pid for process in self._bot}
        try:
            lists = (
                (thread / "children").read_bytes()
                for process in {root, *bot}
                for thread in Path(f"/proc/{process}/task").iterdir()
            )
            return sys.platform == "linux" and set(map(int, b" ".join(lists).split())) <= bot
        except OSError:
            return False


def _cpu(process: psutil.Process) -> float:
    try:
        times = process.cpu_times()
    except psutil.Error:
        return 0.0
    return times.user + times.system + times.children_user + times.children_system


def resident(process: psutil.Process) -> int:
    try:
        memory = process.memory_info()
    except psutil.AccessDenied:
        notice_once("This system hides a bot's memory use, so --memory is not enforced.")
        return 0
    except psutil.Error:
        return 0
    return memory.rss - getattr(memory, "shared", 0)


def _runnable_on_linux(pid: int) -> bool:
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):  # The thread has ended.
                if (thread / "stat").read_bytes().rpartition(b")")[2].startswith(b" R"):
                    return True
    return False


class _TaskInfo(ctypes.Structure):
    """`struct proc_taskinfo`, from <sys/proc_info.h>."""

    _fields_ = (
        ("sizes_and_times", ctypes.c_uint64 * 6),
        ("counters", ctypes.c_int32 * 10),
        ("runnable_threads", ctypes.c_int32),
        ("priority", ctypes.c_int32),
    )


def _runnable_on_macos(pid: int) -> bool:
    info = _TaskInfo()  # Left at zero if the process has ended.
    arguments = ctypes.c_uint64(0), ctypes.byref(info), ctypes.sizeof(info)
    _libproc().proc_pidinfo(pid, _PROC_PIDTASKINFO, *arguments)
    return bool(info.runnable_threads > 0)


@cache
def _libproc() -> Any:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")


# psutil's `status()` will not do. On Linux it is the main thread's alone, and on macOS and
# Windows even a sleeper is "running". With no test here, a bot is charged real time.
_RUNNABLE_TESTS: dict[str, Callable[[int], bool]] = {
    "linux": _runnable_on_linux,
    "darwin": _runnable_on_macos,
}
