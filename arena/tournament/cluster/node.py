"""One run's processes and files on one Dask worker.

A worker's threads share an interpreter lock, which would let one game run down another's clock,
and they share the global random generators. So each thread only waits on a process of its own.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
from distributed import Worker, get_worker

from arena.errors import ArenaError, InputError
from arena.processes import ONE_THREAD, all_cores
from arena.tournament.cluster.payload import Contents, Payload, Versions, mismatch

# A client that is killed never calls `end_run`, so the processes end once work stops coming.
_IDLE_SECONDS = 10.0
_WATCH_SECONDS = 0.2
_GRACE_SECONDS = 1.0

_runs: dict[tuple[str, str], "_RunProcesses"] = {}
_ended: deque[str] = deque(maxlen=1000)  # A queued task can start after its run has ended.
_lock = threading.RLock()


@dataclass(frozen=True)
class RunInfo:
    """What a worker must know of a run before its first task."""

    run_id: str
    versions: Versions
    crash_advice: str
    """What to add when a process dies."""


@dataclass(frozen=True)
class Reply:
    worker: str
    answer: bytes = b""
    """A pickled result or `ArenaError`."""
    lacking: frozenset[str] = frozenset()
    """If there is no answer, the bundles to send along with the task."""


def run(info: RunInfo, payload: Payload, files: Mapping[str, Contents], lane: int | None) -> Reply:
    """The Dask task. It returns its errors, since Dask would log raised ones with their input."""
    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled"

    try:
        with _lock:
            if info.run_id in _ended:
                raise ArenaError("the run has ended")
            place = info.run_id, worker.address
            processes = _runs[place] = _runs.get(place) or _RunProcesses(info, worker)
            if lacking := processes.unpack(files, payload.digests):
                return Reply(worker.address, lacking=lacking)
            processes.tasks += 1
        return Reply(worker.address, processes.run(payload, lane, is_wanted))
    except ArenaError as error:
        return Reply(worker.address, pickle.dumps(error))
    except OSError as error:
        return Reply(worker.address, pickle.dumps(ArenaError(str(error))))


def end_run(run_id: str, dask_worker: Worker) -> None:
    with _lock:
        _ended.append(run_id)
        if processes := _runs.get((run_id, dask_worker.address)):
            processes.close()


def inspect(needed: Versions, dask_worker: Worker) -> tuple[str | None, int]:
    """What is wrong with this worker, and how many tasks it can run at once."""
    return mismatch(needed), _slots(dask_worker)


def _slots(worker: Worker) -> int:
    """Never more than its cores, so that a bot's clock measures that bot alone."""
    return min(worker.state.nthreads, all_cores())


class _RunProcesses:
    def __init__(self, info: RunInfo, worker: Worker) -> None:
        if difference := mismatch(info.versions):
            raise InputError(f"it {difference}")
        self.tasks = 0
        """Those in hand, whether running or waiting for a core."""
        self._info = info
        self._place = info.run_id, worker.address
        self._folder = Path(tempfile.mkdtemp(prefix="arena-", dir=worker.local_directory))
        self._unpacked: set[str] = set()
        self._cores = threading.Semaphore(_slots(worker))
        self._idle: dict[_Process, int | None] = {}
        """Each with the lane that it serves."""
        self._busy: dict[_Process, Callable[[], bool]] = {}
        self._last_active = time.monotonic()
        self._gone = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def unpack(self, files: Mapping[str, Contents], needed: frozenset[str]) -> frozenset[str]:
        """Write the bundles that are new here, and return those of `needed` that still lack."""
        self._last_active = time.monotonic()
        for digest in files.keys() - self._unpacked:
            for name, content in files[digest].items():
                path = self._folder / digest / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(0o700)  # It may be a bot's program.
            self._unpacked.add(digest)
        return needed - self._unpacked

    def run(self, payload: Payload, lane: int | None, is_wanted: Callable[[], bool]) -> bytes:
        try:
            with self._cores:
                process = self._take_process(lane, is_wanted)
                try:
                    answer = process.ask(payload)
                finally:
                    with _lock:
                        del self._busy[process]
                        self._idle |= {process: lane} if process.is_alive() else {}
                return answer
        finally:
            with _lock:
                self.tasks -= 1
                self._last_active = time.monotonic()

    def close(self) -> None:
        self._gone.set()
        del _runs[self._place]
        with ThreadPoolExecutor() as together:
            for process in (*self._idle, *self._busy):
                together.submit(process.end, _GRACE_SECONDS if process in self._idle else 0)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _take_process(self, lane: int | None, is_wanted: Callable[[], bool]) -> "_Process":
        with _lock:
            if self._gone.is_set() or not is_wanted():
                raise ArenaError("the run has ended")
            free = [process for process, served in self._idle.items() if served == lane]
            process = free[-1] if free else _Process(self._folder, self._info.crash_advice)
            self._idle.pop(process, None)
            self._busy[process] = is_wanted
            return process

    def _watch(self) -> None:
        while not self._gone.wait(_WATCH_SECONDS):
            with _lock:
                for process, is_wanted in self._busy.items():
                    if not is_wanted():
                        process.end()
                idle = not self.tasks and time.monotonic() - self._last_active > _IDLE_SECONDS
                if idle and not self._gone.is_set():
                    self.close()


class _Process:
    """A running `process.py`. A Dask worker may start no multiprocessing child."""

    def __init__(self, folder: Path, crash_advice: str) -> None:
        self._crash_advice = crash_advice
        self._popen = psutil.Popen(
            [sys.executable, "-P", "-m", "arena.tournament.cluster.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
        )
        self._send((os.getpid(), sys.path, folder))

    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def ask(self, payload: Payload) -> bytes:
        try:
            self._send(payload)
            answer: bytes = pickle.load(self._popen.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            self.end()
            raise ArenaError(f"a process died{self._crash_advice}") from error
        return answer

    def end(self, grace: float = 0) -> None:
        """Let it close its agents for `grace` seconds, then kill it and all that it started."""
        family: list[psutil.Process] = [self._popen]
        with contextlib.suppress(psutil.Error):
            family += self._popen.children(recursive=True)
        if grace:
            with contextlib.suppress(OSError, psutil.Error):
                self._popen.stdin.close()
                self._popen.wait(grace)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._popen.wait()

    def _send(self, message: object) -> None:
        pickle.dump(message, self._popen.stdin)
        self._popen.stdin.flush()
