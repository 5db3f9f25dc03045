"""Names for runs, models, experiments and searches."""

import itertools
import re
from collections.abc import Container, Iterator

from arena.errors import InputError

MAX_LENGTH = 100
NOT_STORED = "(not stored)"
"""Names a run that was played in memory. No stored run can be called that."""
_NAME = re.compile(r"\w[\w.+ -]*(?<![. ])")


def is_valid_name(name: str) -> bool:
    return len(name) <= MAX_LENGTH and _NAME.fullmatch(name) is not None


def with_article(kind: str) -> str:
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"


def check_name(kind: str, name: str) -> str:
    """Refuse a name that could leave the data folder or be misread on a command line."""
    if not is_valid_name(name):
        raise InputError(
            f"'{name}' cannot name {with_article(kind)}: use up to {MAX_LENGTH} letters, "
            "digits, spaces and _ - + . and begin with a letter or digit"
        )
    return name


def numbered_names(stem: str) -> Iterator[str]:
    """`stem-1`, `stem-2` and so on."""
    stem = re.sub(r"[^\w-]+", "-", stem).strip("-")[: MAX_LENGTH - 10] or "run"
    return (f"{stem}-{n}" for n in itertools.count(1))


def numbered(stem: str, taken: Container[str]) -> str:
    return next(name for name in numbered_names(stem) if name not in taken)
