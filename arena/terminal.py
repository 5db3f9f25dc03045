"""Notices and progress bars. They go to standard error, leaving standard output to results."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

# Control characters other than tab and newline, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BARE = re.compile(r"[\w+=:./\\-]+")
_told: set[str] = set()
_held: list[dict[str, str]] = []


def printable(text: str) -> str:
    """`text` with its escape codes spelled out, so that a terminal shows and never obeys them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@cache
def _stderr() -> "Console":
    """A console that treats every string as text, not as markup."""
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False)


def notice(text: str) -> None:
    """Tell the user something that is not a result."""
    _stderr().print(printable(text), soft_wrap=True)


def notice_once(text: str, topic: str | None = None) -> None:
    """Only the first notice on a `topic` is printed. By default each text is its own topic."""
    if (topic := topic or text) not in _told:
        _told.add(topic)
        if _held:
            _held[-1][topic] = text
        else:
            notice(text)


@contextlib.contextmanager
def holding_notices() -> Iterator[dict[str, str]]:
    """Collects those of `notice_once` by topic, so that a worker can hand them to its parent."""
    _held.append({})
    try:
        yield _held[-1]
    finally:
        _held.pop()


def shell_words(*words: str) -> str:
    """A command as this system's shell takes it. cmd.exe knows only double quotes."""
    if sys.platform == "win32":
        return " ".join(word if _BARE.fullmatch(word) else _double_quoted(word) for word in words)
    return shlex.join(words)


def split_command(command: str) -> list[str]:
    """As a shell would, but on Windows a backslash is part of a path. Raises `ValueError`."""
    if words := shlex.split(command.replace("\\", "\\\\") if os.sep == "\\" else command):
        return words
    raise ValueError("it is empty")


def _double_quoted(word: str) -> str:
    """Backslashes are doubled only where a quote follows them."""
    escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2", word).replace('"', '""')
    return f'"{escaped}"'


def progress_bar(shown: bool = True) -> "Progress":
    """A bar that vanishes when done. Each task needs a `status` field."""
    from rich import progress

    console = _stderr()
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
        disable=not (shown and (console.is_terminal or console.is_jupyter)),
    )
