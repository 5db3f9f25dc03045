"""Tells arena of each file that a submission opens, so that an edit to any of them is noticed.

Arena's own Python bots do the same, but this interpreter cannot import arena.
"""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from .link import Link, to_json
from .submission import INSTALLED

_SYSTEM = ("/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/System", "/Library")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_NOT_READING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_MOST_FILES = 10_000


def report_files(link: Link, folder: Path) -> None:
    """From now on. `folder` is the bot's own, which may itself lie below a folder of libraries."""
    places = (*sys.path, sys.prefix, sys.base_prefix, *_SYSTEM, str(Path(__file__).parent))
    libraries = tuple(f"{Path(each)}{os.sep}" for each in places if not folder.is_relative_to(each))
    told: set[tuple[str, bool]] = set()

    def tell(file: Any, written: bool) -> None:
        with contextlib.suppress(OSError, TypeError, ValueError):  # Or the bot's own call fails.
            path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
            if (path, written) in told or len(told) >= _MOST_FILES or path.startswith(libraries):
                return
            if INSTALLED.isdisjoint(Path(path).parts):
                told.add((path, written))
                link.interject(to_json({"arena_file": [path, written, os.path.isfile(path)]}))  # noqa: PTH113

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if not arguments[2] & _NOT_READING:
                tell(arguments[0], written=False)
            if arguments[2] & _WRITING:
                tell(arguments[0], written=True)
        elif event == "os.rename":
            tell(arguments[1], written=True)
        elif event in ("os.remove", "os.truncate"):
            tell(arguments[0], written=True)
        elif event == "ctypes.dlopen":
            tell(arguments[0], written=False)

    sys.addaudithook(hear)
