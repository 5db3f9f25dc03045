"""What the benchmarks share: a table of figures and targets, and a scratch data folder."""

import os
import tempfile
from collections.abc import Iterable

Row = tuple[str, str, str, bool]
"""What was measured, the figure, the target, and whether it was met."""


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
