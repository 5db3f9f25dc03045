"""The supervisor's part: it starts a bot in the sandbox, and allows or refuses supervised calls.

Like the supervisor, it runs without site packages, so it imports nothing of arena's.
"""

# pathlib would slow the start of every bot.
# ruff: noqa: PTH101, PTH115, PTH118, PTH123, PTH208

import _thread
import contextlib
import ctypes
import errno
import fcntl
import os
import resource
import select
import signal
import socket
import struct
import sys
from collections.abc import Iterator

assert sys.platform == "linux"

MOST_TASKS = 128
"""Processes and threads together."""
MOST_FILE_BYTES = 128 * 2**20
_MOST_OPEN_FILES = 1024
_SECONDS_BETWEEN_REAPINGS = 0.1

_LANDLOCK_RESTRICT_SELF, _PR_SET_NO_NEW_PRIVS, _CAPABILITY_VERSION = 446, 38, 0x20080522
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE, _CONTINUE = 1, 8, 32, 1
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_REQUEST, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CLONE_THREAD, _AT_FDCWD, _AT_SYMLINK_NOFOLLOW = 0x10000, -100, 0x100

_libc = ctypes.CDLL(None, use_errno=True)


class SetupFailed(Exception):
    """The system refused part of the sandbox, and the bot has not been run."""


def members(group: int) -> Iterator[tuple[int, list[str]]]:
    """Each process in a group, with the ids of its threads."""
    for process in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.getpgid(int(process)) == group:
                yield int(process), os.listdir(f"/proc/{process}/task")
        except OSError:
            pass  # It has ended.


def remove(folder: str) -> None:
    """`rm` copes with any depth of folders. A bot may also have locked itself out of one."""
    if _run("rm", "-rf", folder):
        _run("chmod", "-R", "u+rwx", folder)
        _run("rm", "-rf", folder)


class Confinement:
    def __init__(
        self,
        ruleset: int,
        forks: int,
        filters: tuple[bytes, bytes],
        calls: dict[str, int],
        scratch: str,
        writable: list[str],
    ) -> None:
        """`ruleset` is Landlock's, and `forks` is an eventfd that counts new processes."""
        self._ruleset, self._forks, self._filters = ruleset, forks, filters
        self._seccomp = calls["seccomp"]
        self._names = {number: name for name, number in calls.items()}
        self._scratch, self._writable = scratch, writable
        self._bot, self._tasks = 0, 1
        for descriptor in (ruleset, forks):
            os.set_inheritable(descriptor, False)

    def spawn(self, command: list[str]) -> int:
        """Returns its process id, which is also that of a group that nothing can leave."""
        near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if (bot := os.fork()) == 0:
            self._become(command, far)
        far.close()
        with near:
            news, listeners, _, _ = socket.recv_fds(near, 4096, 1)
            failure = near.recv(4096) if listeners else news or b"!it did not start"
        if failure:
            os.waitpid(bot, 0)
            text = failure.decode(errors="replace")
            raise SetupFailed(text[1:]) if text.startswith("!") else OSError(0, text)
        self._bot = bot
        _thread.start_new_thread(self._serve, (listeners[0],))
        return bot

    def wait(self) -> tuple[int, int]:
        """As `os.wait`, which would wake this process each time that the bot is paused."""
        with open(os.pidfd_open(self._bot), "rb", buffering=0) as bot:
            while not (ended := os.waitpid(-1, os.WNOHANG))[0]:
                select.select([bot], [], [], _SECONDS_BETWEEN_REAPINGS)
        return ended

    def clean_up(self) -> None:
        remove(self._scratch)

    def _become(self, command: list[str], channel: socket.socket) -> None:
        mark = "!"
        try:
            self._confine(channel)
            mark = ""
            os.execvp(command[0], command)
        except BaseException as error:
            channel.send(f"{mark}{getattr(error, 'strerror', None) or error}".encode())
        finally:
            os._exit(127)

    def _confine(self, channel: socket.socket) -> None:
        os.setpgid(0, 0)
        for ignored in (signal.SIGINT, signal.SIGPIPE):
            signal.signal(ignored, signal.SIG_DFL)
        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_FSIZE, MOST_FILE_BYTES),
            (resource.RLIMIT_NOFILE, _MOST_OPEN_FILES),
        ):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard < 0 else min(most, hard),) * 2)
        # With no new privileges, even root gets no capability back by running a program.
        _checked("no_new_privs", _libc.prctl(_PR_SET_NO_NEW_PRIVS, *_longs(1, 0, 0, 0)))
        _checked("capset", _libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
        _checked("Landlock", _libc.syscall(*_longs(_LANDLOCK_RESTRICT_SELF, self._ruleset, 0)))
        supervising, refusing = self._filters
        listener = self._install(supervising, _NEW_LISTENER | _WAIT_KILLABLE)
        socket.send_fds(channel, [b"listener"], [listener])
        os.close(listener)
        self._install(refusing, 0)

    def _install(self, code: bytes, flags: int) -> int:
        held = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(held))
        return _checked(
            "seccomp", _libc.syscall(*_longs(self._seccomp, _SET_FILTER, flags), program)
        )

    def _serve(self, listener: int) -> None:
        # From Linux 6.6, a call is taken at once, before a signal is likely to interrupt it.
        _libc.ioctl(listener, *_longs(_SET_FLAGS, 1))
        while True:
            try:
                request = bytearray(_REQUEST.size)
                fcntl.ioctl(listener, _RECEIVE, request)
                identity, caller, _, call, _, _, *arguments = _REQUEST.unpack(request)
                try:
                    error, flags = 0, self._decide(self._names[call], caller, arguments)
                except (OSError, ValueError, OverflowError) as refusal:
                    error, flags = getattr(refusal, "errno", None) or errno.EINVAL, 0
                fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identity, 0, -error, flags))
            except OSError:
                pass  # The caller was interrupted, or killed.

    def _decide(self, name: str, caller: int, arguments: list[int]) -> int:
        """`_CONTINUE` to let it run, or 0 if it has been done here. Raises to refuse it."""
        first, second, third, fourth = (ctypes.c_int(each).value for each in arguments[:4])
        if name in ("clone", "fork", "vfork"):
            self._count_task(is_thread=name == "clone" and bool(first & _CLONE_THREAD))
            return _CONTINUE
        if name in ("kill", "tkill", "tgkill"):
            group = os.getpgid(first) if first > 0 else -first or self._bot
            # SIGCONT would wake it during a rival's turn.
            if group != self._bot or (third if name == "tgkill" else second) == signal.SIGCONT:
                raise OSError(errno.EPERM, name)
            return _CONTINUE
        # Landlock does not judge these. They are done here, since the bot could swap a path
        # that had merely been approved.
        if name == "utimensat":
            times = _read(caller, arguments[2], 32).ljust(32) if arguments[2] else None
            flags = os.O_NOFOLLOW if fourth & _AT_SYMLINK_NOFOLLOW else 0
            with self._own_file(caller, first, arguments[1], flags) as file:
                _checked(name, _libc.utimensat(_AT_FDCWD, file.encode(), times, 0))
            return 0
        folder, path, mode = {
            "chmod": (_AT_FDCWD, arguments[0], second),
            "fchmod": (first, 0, second),
            "fchmodat": (first, arguments[1], third),
        }[name]
        with self._own_file(caller, folder, path, 0) as file:
            os.chmod(file, mode & 0o777)
        return 0

    def _count_task(self, is_thread: bool) -> None:
        """RLIMIT_NPROC will not do: it counts all of a user's processes, and none of root's."""
        if self._tasks >= MOST_TASKS:  # Some may have ended.
            self._tasks = sum(len(threads) for _, threads in members(self._bot))
        if self._tasks >= MOST_TASKS:
            raise OSError(errno.EAGAIN, "too many")
        self._tasks += 1
        if not is_thread:
            os.eventfd_write(self._forks, 1)

    @contextlib.contextmanager
    def _own_file(self, caller: int, folder: int, address: int, flags: int) -> Iterator[str]:
        """A fixed path to the file that `caller` names, if it may write there."""
        start = f"/proc/{caller}/" + ("cwd" if folder == _AT_FDCWD else f"fd/{folder}")
        path = os.fsdecode(_read(caller, address, 4096).partition(b"\0")[0]) if address else start
        path = os.path.join(start, path.replace("/proc/self/", f"/proc/{caller}/"))
        held = os.open(path, os.O_PATH | flags)
        try:
            real = os.readlink(f"/proc/self/fd/{held}")
            if not any(real.startswith(f"{each}/") for each in self._writable):
                raise OSError(errno.EPERM, real)
            yield f"/proc/self/fd/{held}"
        finally:
            os.close(held)


def _read(process: int, address: int, size: int) -> bytes:
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _run(*command: str) -> int:
    quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    return os.waitpid(os.posix_spawnp(command[0], command, {}, file_actions=quiet), 0)[1]


def _longs(*values: int) -> list[ctypes.c_long]:
    return list(map(ctypes.c_long, values))


def _checked(what: str, result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{what}: {os.strerror(code)}")
    return result
