"""Keeps the layout of the author's machine out of a page that will be posted."""

import contextlib
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath


class PathShortener:
    """Rewrites the absolute paths in a text: as relative ones, or from `~`."""

    def __init__(self, project: Path, specs: Iterable[str] = ()) -> None:
        """`specs` are names as typed, some of which may be absolute paths."""
        libraries = [*site.getsitepackages(), site.getusersitepackages()]
        python = [sys.prefix, sysconfig.get_path("stdlib"), *libraries]
        short = {os.path.expanduser("~"): f"~{os.sep}"}  # noqa: PTH111 - never raises
        short |= dict.fromkeys([str(Path.cwd()), str(project.absolute()), *python], "")
        short = {root: text for root, text in short.items() if Path(root).name}  # Never `/`.
        for path in map(Path, specs):
            if path.is_absolute() and not any(map(path.is_relative_to, short)) and path.parent.name:
                with contextlib.suppress(ValueError):  # On another drive.
                    short[str(path.parent)] = os.path.relpath(path.parent) + os.sep
        roots = sorted(short, key=len, reverse=True)
        self._replacements = [short[root] for root in roots]
        any_root = "|".join(f"({_spellings(root)})" for root in roots)
        self._pattern = re.compile(rf"(?<![\w./\\~-])(?:{any_root})(?:[/\\]+|(?=['\"]|$))")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(self._shortened, text)

    def _shortened(self, found: re.Match[str]) -> str:
        short = self._replacements[(found.lastindex or 1) - 1]
        return short if found[0].endswith(("/", "\\")) else short.rstrip("/\\") or "."


def _spellings(root: str) -> str:
    """On Windows either slash will do, case does not matter, and `repr` doubles backslashes."""
    pattern = r"[/\\]+".join(map(re.escape, re.split(r"[/\\]+", root)))
    return f"(?i:{pattern})" if PureWindowsPath(root).drive else pattern
