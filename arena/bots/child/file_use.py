"""Tells the referee of each file that the bot opens, which shows what the bot is made of."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.bots.child.link import Link
from arena.bots.messages import FileUse

SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/System", "/Library")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_NOT_READING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_MOST_FILES = 10_000


class FileObserver:
    """An audit hook. It sees what goes through Python, but not what compiled libraries open."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._libraries: tuple[str, ...] = ()
        self._told: set[tuple[str, bool]] = set()
        self._pauses = 0

    def start(self, folder: Path) -> None:
        """`folder` is the bot's own, which may itself lie below a folder of libraries."""
        places = (
            *sys.path,
            sys.prefix,
            sys.base_prefix,
            *SYSTEM_FOLDERS,
            str(Path(__file__).parents[2]),
        )
        self._libraries = tuple(
            f"{Path(place)}{os.sep}" for place in places if not folder.is_relative_to(place)
        )
        sys.addaudithook(self._hear)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For arena's own work, such as loading the game."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if not arguments[2] & _NOT_READING:
                self._tell(arguments[0], written=False)
            if arguments[2] & _WRITING:
                self._tell(arguments[0], written=True)
        elif event == "os.rename":
            self._tell(arguments[1], written=True)
        elif event in ("os.remove", "os.truncate"):
            self._tell(arguments[0], written=True)
        elif event == "ctypes.dlopen":
            self._tell(arguments[0], written=False)
        elif event == "sqlite3.connect" and arguments[0] not in ("", ":memory:"):
            self._tell(arguments[0], written=not os.path.exists(arguments[0]))  # noqa: PTH110

    def _tell(self, file: Any, written: bool) -> None:
        if self._pauses or not isinstance(file, str | bytes | os.PathLike):
            return
        try:
            path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
            if path.endswith(".pyc") and "__pycache__" in path:
                path = importlib.util.source_from_cache(path)
        except (OSError, ValueError):
            return  # Raising here would make the bot's own call fail.
        new = (path, written) not in self._told and len(self._told) < _MOST_FILES
        if new and not path.startswith(self._libraries):
            self._told.add((path, written))
            self._link.report(FileUse(path, written, os.path.isfile(path)))  # noqa: PTH113
