"""Parses `[label=]name[:first,key=value,...]`, the way games and agents are named everywhere."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.files import typed_path
from arena.plugins.options import Signature

_LABEL = re.compile(r"([^:/\\.=]+)=(.+)", re.DOTALL)
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_OPTION = re.compile(
    r"""\s*(?:(?P<key>[\w-]+)\s*=\s*+)?+
    (?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>(?!["'\s])[^,]*?))\s*(?:,|$)""",
    re.VERBOSE,
)
COMMAND = "exe"


@dataclass(frozen=True)
class Name:
    name: str
    first: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    folder: Path = Path()
    """What relative paths in the name and its options are relative to."""
    after_first: frozenset[str] = field(default=frozenset(), compare=False)
    """The options given after `first`. One of them may set the same thing, and then it wins."""

    @property
    def path(self) -> Path:
        return self.folder / typed_path(self.name)

    def with_options(self, options: Mapping[str, Any]) -> "Name":
        """`options` override its own."""
        merged, later = {**self.options, **options}, self.after_first.union(options)
        return replace(self, options=merged, after_first=later)

    def settled(self, signature: Signature) -> "Name":
        """Without `first`, if a later option replaces it."""
        replaced = self.first is not None and self.after_first.intersection(signature.names[:1])
        return replace(self, first=None) if replaced else self

    def checked_options(self, signature: Signature) -> dict[str, Any]:
        return signature.check(self.options, self.settled(signature).first, self.folder)


def split_label(text: str, folder: Path = Path()) -> tuple[str | None, str]:
    labelled = _LABEL.fullmatch(text)
    if labelled is None or os.path.lexists(folder / text):
        return None, text
    return labelled[1].strip(), labelled[2].strip()


def parse_name(text: str, folder: Path = Path()) -> Name:
    name, rest = _split_at_colon(text, folder)
    if not name:
        raise InputError(f"'{text}' has no name")
    if name == COMMAND:
        return Name(name, rest, folder=folder)
    first, options, position = None, {}, 0
    while position < len(rest):
        option = _OPTION.match(rest, position)
        if option is None:
            raise InputError(f"'{text}' has a quote that is not closed before the next comma")
        value = option["double"] or option["single"] or option["bare"] or ""
        key = (option["key"] or "").replace("-", "_")
        if key in options:
            raise InputError(f"'{text}' gives the option '{key}' twice")
        if key:
            options[key] = value
        elif position == 0:
            first = value
        else:
            raise InputError(f"'{value}' in '{text}' needs a name, as in key={value}")
        position = option.end()
    return Name(name, first, options, folder, frozenset(options))


def as_text(value: Any) -> str:
    """An option's value from `arena.toml` or from Python, as it would be typed."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    return json.dumps(value, separators=(",", ":"), default=str)


def spelled(name: str, first: str | None, options: Mapping[str, Any]) -> str:
    """The text that `parse_name` reads as these."""
    parts = [_quoted(first)] if first else []
    parts += [f"{key}={_quoted(as_text(value))}" for key, value in options.items()]
    return f"{name}:{','.join(parts)}" if parts else name


def _quoted(text: str) -> str:
    if "," not in text and text == text.strip() and not text.startswith(("'", '"')):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'


def _split_at_colon(text: str, folder: Path) -> tuple[str, str]:
    """Split at the first colon that is not part of a drive letter or of a file's name."""
    start = 2 if _DRIVE.match(text) else 0
    cuts = [index for index in range(start, len(text)) if text[index] == ":"] + [len(text)]
    files = [cut for cut in cuts if os.path.isfile(folder / text[:cut])]  # noqa: PTH113
    cut = files[-1] if files else cuts[0]
    return text[:cut].strip(), text[cut + 1 :].strip()
