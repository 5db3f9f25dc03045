"""Measures a bot's time and memory from outside its process."""

import contextlib
import sys
import time

import psutil

from arena.terminal import notice_once

_TICK_SECONDS = 0.02
_MOST_STRETCH = 10  # However busy the machine, a wait ends after this many times its limit.
_READINGS_A_CHILD_SCAN = 10


class Clock:
    """Counts down real time, except while the bot is ready to run and waiting for a core."""

    def __init__(self, seconds: float, complaint: str) -> None:
        self.left = seconds
        self.complaint = complaint
        self._real_left = _MOST_STRETCH * seconds + 1
        self._tick = min(_TICK_SECONDS, seconds / 10)
        self.start()

    @property
    def expired(self) -> bool:
        return self.left <= 0 or self._real_left <= 0

    def start(self) -> None:
        self._read_at = time.monotonic()
        self._cpu: float | None = None

    def until_reading(self) -> float:
        return self._read_at + min(self._tick, self.left) - time.monotonic()

    def read(self, process: psutil.Process | None) -> None:
        """Charge the time since the last reading."""
        elapsed = self._lap()
        runnable, cpu = _activity(process)
        self.left -= cpu - self._cpu if runnable and self._cpu is not None else elapsed
        self._cpu = cpu

    def stop(self) -> None:
        self.left -= self._lap()

    def _lap(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        elapsed = self._read_at - before
        # A referee that wakes very late was itself held up, and so most likely was the bot.
        self._real_left -= min(elapsed, 1.0)
        return min(elapsed, 2 * self._tick if self._cpu is None else 0.25)


def _activity(process: psutil.Process | None) -> tuple[bool, float]:
    """Whether it wants a core, and the processor time that it has had."""
    if process is not None and sys.platform != "win32":  # There, even a sleeper is "running".
        with contextlib.suppress(psutil.Error), process.oneshot():
            times = process.cpu_times()
            return process.status() == psutil.STATUS_RUNNING, times.user + times.system
    return False, 0.0


class MemoryGauge:
    """The resident memory of a bot and its children, leaving out shared libraries."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._children: list[psutil.Process] = []
        self._read_at = time.monotonic()
        self._readings = 0

    def read(self, waited: float) -> int:
        """Bytes, or 0 if the last reading is recent. `waited` is how long the bot has thought."""
        now = time.monotonic()
        if now - self._read_at < _TICK_SECONDS * (1 if waited else 5):
            return 0
        self._read_at = now
        self._readings += 1
        # Finding children means listing every process, too much to do for each reading.
        if self._readings % _READINGS_A_CHILD_SCAN == 0:
            with contextlib.suppress(psutil.Error):
                self._children = self._process.children(recursive=True)
        return sum(map(_resident, (self._process, *self._children)))


def _resident(process: psutil.Process) -> int:
    try:
        memory = process.memory_info()
    except psutil.AccessDenied:
        notice_once("This system hides a bot's memory use, so --memory is not enforced.")
        return 0
    except psutil.Error:
        return 0
    return memory.rss - getattr(memory, "shared", 0)
