"""Lines to and from arena, out of the way of whatever else prints or reads."""

import contextlib
import io
import json
import os
import random
import sys
from typing import Any

MARK = "kaggle-server:"
"""Begins each of the server's replies."""


class Link:
    """Takes over standard input and output. Prints then go to standard error."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self.requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")

    def send(self, line: str) -> None:
        self._replies.write(f"{line}\n".encode())
        self._replies.flush()

    def interject(self, line: str) -> None:
        """In one write of its own, so that any thread or forked copy of a bot may call it."""
        os.write(self._replies.fileno(), f"{line}\n".encode())


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=_from_array)


def _from_array(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is not a JSON value")
    return value.tolist()


def import_kaggle() -> Any:
    """Importing it prints a complaint for each environment that lacks a package."""
    with contextlib.redirect_stdout(io.StringIO()):
        import kaggle_environments
    return kaggle_environments


def registered(kaggle: Any, name: str) -> dict[str, Any]:
    if name not in kaggle.environments:
        kaggle.make(name)  # Some are loaded on first use.
    return kaggle.environments[name]


def seed_globals(seed: int) -> None:
    import numpy as np  # Not before `import_kaggle`, whose absence is the one to report.

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - the generator that environments and bots use
