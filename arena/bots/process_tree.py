"""A program and everything that it starts, which all end when this process does."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.bots.usage import Usage
from arena.errors import AgentUnavailable
from arena.terminal import notice_once

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_SECONDS_TO_DIE = 5.0


@dataclass(frozen=True)
class Access:
    """What a sandboxed program may use, beside the system's software and its scratch folder."""

    readable: tuple[Path, ...] = ()
    """Files, and folders with all that is in them."""
    listable: tuple[Path, ...] = ()
    """Folders in which it may see names."""
    writable: tuple[Path, ...] = ()
    kernels: tuple[Path, ...] = ()
    """Files in the cache of compiled kernels."""


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    folder: Path | None
    environment: Mapping[str, str]
    access: Access | None = None
    """None outside the sandbox."""

    def start(self, *wrapper: str, **options: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*wrapper, *self.command],
            cwd=self.folder,
            env=self.environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )


class _Tree:
    """Only a sandboxed tree can be paused, or has a quota."""

    pid: int
    popen: subprocess.Popen[bytes]

    def pause(self) -> None:
        pass

    def resume(self) -> None:
        pass

    def usage(self) -> Usage:
        return Usage(self.pid, self.popen.pid)

    def excess(self) -> str | None:
        """How it has overstepped its scratch space, if it has."""
        return None


if sys.platform != "win32":

    class ProcessTree(_Tree):
        """A process group under a supervisor. Raises `OSError` if the program cannot be run."""

        def __init__(self, launch: Launch, sandbox: Sequence[int] = ()) -> None:
            """`sandbox` has the descriptors of the supervisor's policy, and of what that names."""
            with self._open_channel() as far_end:
                descriptor, policy = far_end.fileno(), str(sandbox[0]) if sandbox else ""
                supervisor = sys.executable, "-I", "-S", str(_SUPERVISOR), str(descriptor), policy
                self.popen = launch.start(
                    *supervisor, pass_fds=[descriptor, *sandbox], start_new_session=True
                )
            self._await_start()

        def _open_channel(self) -> socket.socket:
            """Returns the supervisor's end."""
            self._channel, far_end = socket.socketpair()
            self._channel.settimeout(None)
            self._news = self._channel.makefile()
            return far_end

        def _await_start(self) -> None:
            answer = self._news.readline().strip()
            if not answer.isdigit():
                self.popen.communicate()
                self._cut()
                if answer.startswith("!"):
                    raise AgentUnavailable(f"cannot set up the sandbox: {answer[1:]}")
                raise OSError(answer)
            self.pid = int(answer)

        def end(self) -> int:
            """Kill every process. Returns the program's exit code, or minus its fatal signal."""
            with contextlib.suppress(OSError):
                self._channel.shutdown(socket.SHUT_WR)
            try:
                self.popen.wait(_SECONDS_TO_DIE)
            except subprocess.TimeoutExpired:
                self.popen.kill()
                self.popen.wait()
            code = self._news.readline()
            self._cut()
            if not code:  # Something killed the supervisor.
                with contextlib.suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
            return int(code or -signal.SIGKILL)

        def _cut(self) -> None:
            self._news.close()
            self._channel.close()

else:
    _EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = ctypes.c_void_p

    class ProcessTree(_Tree):
        """A job object, which Windows kills when its handle closes, however that comes about."""

        def __init__(self, launch: Launch) -> None:
            self._job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose fifth word holds the flags.
            limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
            limits[4] = _KILL_ON_CLOSE
            program, *arguments = launch.command
            if launch.folder and program.startswith("./"):  # Windows would look in our folder.
                launch = replace(launch, command=[str(launch.folder / program), *arguments])
            self.popen = launch.start(creationflags=subprocess.CREATE_NEW_PROCESS_GROUP)
            self.pid = self.popen.pid
            handle = ctypes.c_void_p(int(vars(self.popen)["_handle"]))
            size = ctypes.sizeof(limits)
            if not (
                _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, size)
                and _kernel.AssignProcessToJobObject(self._job, handle)
            ):
                notice_once("Windows refused a job object, so a bot's processes may outlive arena.")

        def end(self) -> int:
            """Kill every process. Returns the program's exit code."""
            _kernel.CloseHandle(self._job)
            self.popen.kill()
            return self.popen.wait()
