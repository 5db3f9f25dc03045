"""Notices and progress bars. They go to standard error, leaving standard output to results."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

# Control characters other than tab and newline, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


@cache
def notice_once(text: str) -> None:
    notice(text)


def progress_bar() -> "Progress":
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
        disable=not (console.is_terminal or console.is_jupyter),
    )
