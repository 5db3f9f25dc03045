"""The referee's part: a process tree in the sandbox, which can be paused."""

import contextlib
import marshal
import os
import select
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

# ruff: noqa: E402
assert sys.platform == "linux"

import psutil
from landlockpy import AccessFS, Ruleset, Scope

from arena.bots.process_tree import Access, Launch, ProcessTree
from arena.bots.sandbox import syscalls, system
from arena.bots.sandbox.confinement import members
from arena.bots.sandbox.scratch import DiskQuota
from arena.bots.usage import Activity, Usage, resident
from arena.errors import AgentUnavailable
from arena.files import cache_folder

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_WRITE = (
    *(AccessFS.WRITE_FILE, AccessFS.TRUNCATE, AccessFS.REMOVE_FILE, AccessFS.REMOVE_DIR),
    *(AccessFS.MAKE_REG, AccessFS.MAKE_DIR, AccessFS.MAKE_SYM, AccessFS.MAKE_FIFO, AccessFS.REFER),
)
_ON_FILES = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_SCOPES = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET  # Backs up seccomp, on newer kernels.


class SandboxedTree(ProcessTree):
    """Raises `AgentUnavailable` if the sandbox cannot be set up, which is no fault of the bot's."""

    def __init__(self, launch: Launch) -> None:
        assert launch.access is not None
        with contextlib.ExitStack() as passed, contextlib.ExitStack() as unless_started:
            try:
                scratch = Path(tempfile.mkdtemp(prefix="arena-scratch-")).resolve()
                unless_started.callback(shutil.rmtree, scratch, ignore_errors=True)
                self._forks = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
                unless_started.callback(os.close, self._forks)
                writable = [scratch, *(folder.resolve() for folder in launch.access.writable)]
                _link_kernels(launch.access.kernels, scratch)
                self._quota = DiskQuota(writable)
                ruleset = passed.enter_context(Ruleset(scoped=_SCOPES))
                _fill(ruleset, launch.access, writable)
                policy = passed.enter_context(os.fdopen(os.memfd_create("policy"), "w+b"))
            except OSError as error:
                raise AgentUnavailable(f"cannot set up the sandbox: {error}") from error
            shared = ruleset.fileno(), self._forks
            calls = {name: syscalls.number(name) for name in ("seccomp", *syscalls.SUPERVISED)}
            folders = str(scratch), list(map(str, writable))
            marshal.dump((*shared, syscalls.filters(), calls, *folders), policy)
            policy.seek(0)
            variables = system.environment(launch.environment, scratch)
            confined = replace(launch, folder=launch.folder or scratch, environment=variables)
            super().__init__(confined, (policy.fileno(), *shared))
            unless_started.pop_all()
        channel = select.poll()
        channel.register(self._channel, select.POLLIN)
        self._has_news = channel.poll

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def usage(self) -> Usage:
        return _GroupUsage(self.pid, self._forks)

    def excess(self) -> str | None:
        return self._quota.excess(self.pid)

    def end(self) -> int:
        os.close(self._forks)
        return super().end()

    def _signal(self, number: int) -> None:
        if not self._has_news(0):  # Once it has ended, its id may be another group's.
            try:  # noqa: SIM105 - this runs twice for every move.
                os.killpg(self.pid, number)
            except ProcessLookupError:
                pass


class _GroupUsage(Usage):
    """Looks for new processes at every reading, so that no work can be hidden in them."""

    def __init__(self, group: int, forks: int) -> None:
        super().__init__(group, group)
        self._group, self._forks = group, forks
        self._has_forked = False

    def activity(self) -> Activity:
        before = self._processes
        with contextlib.suppress(BlockingIOError):
            os.eventfd_read(self._forks)
            self._has_forked, before = True, set()
        self._scan()
        activity = super().activity()
        # A process that came or went may have taken its processor time with it unseen.
        return activity if self._processes == before else activity._replace(runnable=False)

    def memory(self) -> int:
        total = 0
        for _, threads in members(self._group):
            with contextlib.suppress(psutil.Error, IndexError):
                total += resident(psutil.Process(int(threads[-1])))  # The first may have ended.
        return total

    def _scan(self) -> None:
        if self._has_forked:
            self._processes = set()
            for process, _ in members(self._group):
                with contextlib.suppress(psutil.Error):
                    self._processes.add(psutil.Process(process))


def _fill(ruleset: Ruleset, access: Access, writable: Iterable[Path]) -> None:
    write = _READ | AccessFS(sum(_WRITE))
    for paths, rights in (
        ((*system.readable(), *access.readable, *access.kernels), _READ),
        ((*system.listable(), *access.listable), AccessFS.READ_DIR),
        ((*writable, Path(os.devnull)), write),
    ):
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                ruleset.allow_path(path, rights if path.is_dir() else rights & _ON_FILES)


def _link_kernels(kernels: Iterable[Path], scratch: Path) -> None:
    """A bot has a cache of its own, since the referee runs whatever is in the real one."""
    for kernel in kernels:
        link = scratch / ".arena" / kernel.relative_to(cache_folder("kernels").parent)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(kernel)
