"""Starts Python bots as copies of a process that has imported NumPy, which is most of a start.

Only on Linux: Windows has no `fork`, and macOS's own libraries are not safe after one.
"""

import contextlib
import io
import os
import select
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

# ruff: noqa: E402
assert sys.platform == "linux"

from arena.bots.process_tree import Launch, ProcessTree

_SECONDS_TO_EXIT = 1.0
_servers: "weakref.WeakValueDictionary[object, ForkServer]" = weakref.WeakValueDictionary()


def fork_server(command: Sequence[str], environment: Mapping[str, str]) -> "ForkServer":
    """One is shared by the bots that have the same environment, and ends when none holds it."""
    key = os.getpid(), *environment.items()
    if (server := _servers.get(key)) is None or server.has_ended:
        server = _servers[key] = ForkServer(command, environment)
    return server


class ForkServer:
    """The referee's end of `child/fork_server.py`."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._requests, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._requests.settimeout(None)
        with far_end:
            self._popen = subprocess.Popen(
                command,
                env=environment,
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        weakref.finalize(self, _end, self._requests, self._popen, os.getpid()).atexit = False

    @property
    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    def fork(self, folder: Path, descriptors: Sequence[int]) -> None:
        request = [os.fsencode(folder.absolute())]
        socket.send_fds(self._requests, request, descriptors, socket.MSG_NOSIGNAL)


def _end(requests: socket.socket, popen: subprocess.Popen[bytes], owner: int) -> None:
    with requests, contextlib.suppress(OSError, subprocess.TimeoutExpired):
        if os.getpid() == owner:  # A program that uses arena may itself fork.
            requests.shutdown(socket.SHUT_WR)
            popen.wait(_SECONDS_TO_EXIT)


class ForkedTree(ProcessTree):
    """Raises `OSError` if the server has died."""

    def __init__(self, launch: Launch, server: ForkServer) -> None:
        far_end = self._open_channel()
        supervisor = _ForkedSupervisor(self._channel)
        with far_end, contextlib.ExitStack() as stack:
            streams = [stack.enter_context(each).fileno() for each in supervisor.far_ends]
            with contextlib.suppress(OSError):  # Then no answer comes.
                server.fork(launch.folder or Path(), [*streams, far_end.fileno()])
        supervisor.pid = int(self._news.readline() or 0)
        self.popen = cast(subprocess.Popen[bytes], supervisor)
        self._await_start()


class _ForkedSupervisor:
    """What a tree needs of `Popen`, for a process that is not this one's child."""

    pid: int

    def __init__(self, channel: socket.socket) -> None:
        (requests, self.stdin), (self.stdout, replies), (self.stderr, log) = (
            _pipe() for _ in range(3)
        )
        self.far_ends = requests, replies, log
        self._channel = channel

    def poll(self) -> int | None:
        return 0 if self._has_exited(0) else None

    def wait(self, timeout: float | None = None) -> None:
        if not self._has_exited(timeout):
            raise subprocess.TimeoutExpired("the supervisor", timeout or 0)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def communicate(self) -> None:
        for stream in (self.stdin, self.stdout, self.stderr):
            stream.close()

    def _has_exited(self, seconds: float | None) -> bool:
        """It alone holds the other end of the channel."""
        hang_up = select.poll()
        hang_up.register(self._channel, select.POLLHUP)
        return bool(hang_up.poll(None if seconds is None else seconds * 1000))


def _pipe() -> tuple[io.FileIO, io.FileIO]:
    reading, writing = os.pipe()
    return io.FileIO(reading, "r"), io.FileIO(writing, "w")
