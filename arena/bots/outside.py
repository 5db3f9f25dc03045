"""`arena.Process`: a program that a game's plugin runs, such as an outside referee."""

import os
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from arena.bots.pipes import Pipes
from arena.bots.process_tree import Launch, ProcessTree
from arena.processes import ONE_THREAD
from arena.terminal import shell_words

_MOST_OUTPUT_BYTES, _MOST_ERROR_BYTES = 256 * 2**20, 2**16
_POLL_SECONDS = 0.005


class _Streams:
    """What `Pipes` fills: standard output whole, and the end of standard error."""

    def __init__(self) -> None:
        self.output = bytearray()
        self.log = _Tail()

    def add(self, data: bytes) -> None:
        self.output += data


class _Tail:
    data = b""

    def add(self, data: bytes) -> None:
        self.data = (self.data + data)[-_MOST_ERROR_BYTES:]


class Process:
    """It ends, with all that it started, when it is closed or when arena does, however that is.

    Raises `OSError` if it cannot be run. A wait that runs out, or output past 256 MB, closes it
    and raises `TimeoutError` or `OverflowError`.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        variables = {**os.environ, **ONE_THREAD, **(environment or {})}
        self._tree, self._streams = self._start(Launch(command, folder, variables)), _Streams()
        inbox: Any = self._streams
        self._pipes = Pipes(self._tree.popen, inbox)
        self._end = weakref.finalize(self, _end, self._tree, self._pipes)
        self._exit_code, self._has_input = 0, False
        self._typed = Launch(command, folder, environment or {})

    def _start(self, launch: Launch) -> ProcessTree:
        return ProcessTree(launch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def command_line(self) -> str:
        """What to type in a shell to run it again."""
        typed, windows = self._typed, sys.platform == "win32"
        folder = shell_words(str((typed.folder or Path()).absolute()))
        settings = (
            f'set "{name}={value}" && ' if windows else f"{name}={shell_words(value)} "
            for name, value in typed.environment.items()
        )
        return f"cd {'/d ' * windows}{folder} && {''.join(settings)}{shell_words(*typed.command)}"

    @property
    def output(self) -> str:
        """What it has printed on standard output, and `read_line` has not taken."""
        return self._streams.output.decode(errors="replace")

    @property
    def errors(self) -> str:
        """The last 64 KB of its standard error."""
        return self._streams.log.data.decode(errors="replace")

    def write_line(self, line: str) -> None:
        self._has_input = True
        self._pipes.send(f"{line}\n".encode())

    def read_line(self, seconds: float) -> str:
        """The next line of its standard output. Raises `EOFError` if that has closed."""
        output, searched = self._streams.output, 0

        def has_line() -> bool:
            nonlocal searched
            found, searched = output.find(b"\n", searched) >= 0, len(output)
            return found or self._pipes.broken

        self._wait_until(has_line, seconds)
        if (end := output.find(b"\n")) < 0:
            raise EOFError(f"it exited with code {self.wait(seconds)}")
        line = output[:end].decode(errors="replace")
        del output[: end + 1]
        return line

    def wait(self, seconds: float) -> int:
        """Its exit code, or minus the signal that killed it."""
        if not self._has_input and (stdin := self._tree.popen.stdin):
            stdin.close()  # Or a program that reads it would wait out the time.
        self._wait_until(lambda: self._tree.popen.poll() is not None, seconds)
        self.close()
        return self._exit_code

    def close(self) -> None:
        if self._end.alive:
            self._exit_code = self._end() or 0

    def _wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        left = seconds
        while not condition():
            before = time.monotonic()
            self._pipes.pump(_POLL_SECONDS)
            left -= min(time.monotonic() - before, 1)  # More means that arena was suspended.
            if left < 0:
                self.close()
                raise TimeoutError(f"it took more than {seconds:g} s")
            if len(self._streams.output) > _MOST_OUTPUT_BYTES:
                self.close()
                raise OverflowError(f"it printed more than {_MOST_OUTPUT_BYTES // 2**20} MB")


def _end(tree: ProcessTree, pipes: Pipes) -> int:
    code = tree.end()
    for _ in range(1000):  # What is left in the pipes. A process that escaped could write for ever.
        if not pipes.pump(0 if pipes.broken else 0.1):
            break
    pipes.close()
    return code
