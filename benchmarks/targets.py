"""What the benchmarks share: a table of figures and targets, and a scratch data folder."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable

Row = tuple[str, str, str, bool]
"""What was measured, the figure, the target, and whether it was met."""


def chosen(sections: Iterable[Callable[[], Iterable[Row]]]) -> list[Iterable[Row]]:
    """The sections named on the command line, or else all of them."""
    named = {section.__name__.replace("_", "-"): section for section in sections}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"there is no section {min(unknown)}; choose from {', '.join(named)}")
    return [named[name]() for name in sys.argv[1:] or named]


def report(*sections: Iterable[Row]) -> int:
    """Print a Markdown table as its rows come. Returns the exit code: 1 if a target was missed."""
    missed = False
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        print("| What | Measured | Target |\n|---|---|---|")
        for section in sections:
            for what, measured, target, met in section:
                print(f"| {what} | {measured} | {target}{'' if met else ' (missed)'} |", flush=True)
                missed |= not met
    return int(missed)
