"""The bot's end of the protocol, moved off the standard streams so that printing is harmless."""

import contextlib
import faulthandler
import io
import json
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from typing import Any

from arena.bots.messages import MAX_LOG_BYTES, FileUse


class Link:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.dup(1)
        self._pid = os.getpid()
        self._loading = threading.Lock()
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._outputs = sys.stdout, sys.stderr = _text_output(1), _text_output(2)
        faulthandler.enable(2)

    def receive(self) -> Any:
        try:
            return pickle.load(self._requests)
        except EOFError:
            os._exit(0)

    def send(self, **reply: Any) -> None:
        self.send_line(f"{json.dumps(reply)}\n".encode())

    def report(self, use: FileUse) -> None:
        """In one write of its own, since any thread or forked copy of the bot may open a file."""
        with contextlib.suppress(OSError, ValueError):
            os.write(self._replies, f"{json.dumps({'arena_file': use})}\n".encode())

    def send_line(self, line: bytes) -> None:
        if os.getpid() != self._pid:
            os._exit(0)  # The bot forked, and the copy ran on to here.
        for output in self._outputs:
            try:  # noqa: SIM105 - this runs for every move.
                output.flush()
            except (OSError, ValueError):
                pass  # The bot closed it.
        while line:
            line = line[os.write(self._replies, line) :]

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Charge the time spent inside to the loading budget."""
        if not self._loading.acquire(blocking=False):
            yield
            return
        self.send(loading=True)
        try:
            yield
        finally:
            self.send(loading=False)
            self._loading.release()


class _CappedOutput(io.FileIO):
    """Once the log is full, printing costs the bot next to nothing."""

    _written = 0

    def write(self, data: Any, /) -> int:
        if self._written > MAX_LOG_BYTES:
            return len(data)
        self._written += len(data)
        return super().write(data)


def _text_output(descriptor: int) -> io.TextIOWrapper:
    buffer = io.BufferedWriter(_CappedOutput(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "\n", line_buffering=True)
