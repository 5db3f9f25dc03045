"""Puts what a bot returned or raised into JSON, in words that are the same on every run."""

import json
import os
import re
import reprlib
import sys
import traceback
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from arena.bots.inside.players import NoEntryPoint
from arena.bots.messages import MAX_REPLY_BYTES

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_MOST_FRAMES = 20
_MOST_CHARACTERS = 2000
_OUT_OF_MEMORY = re.compile("can(no|')t allocate memory", re.IGNORECASE)  # From mmap and torch.


def action_line(value: Any) -> str:
    """The referee judges the value; this only carries it."""
    if type(value) is int and 0 <= value < 2**62:
        return f'{{"action": {value}}}'
    try:
        line = json.dumps({"action": value}, default=_as_numbers)
        if len(line) < MAX_REPLY_BYTES:
            return line
    except (TypeError, ValueError, RecursionError):
        pass
    text = reprlib.repr(value)
    unstable = "0x" in text or text.startswith("<")
    return json.dumps({"action": None, "repr": f"<{type(value).__name__}>" if unstable else text})


def _as_numbers(value: Any) -> Any:
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, Real):
        return float(value)
    raise TypeError


def blame(error: BaseException, folder: Path) -> tuple[str, str]:
    """A forfeit's reason, and a traceback of only the frames in the bot's folder."""
    engine = sys.modules.get("arena.engine.agent")
    if engine and isinstance(error, engine.Forfeit):
        return error.reason, error.detail
    if isinstance(error, NoEntryPoint):
        return "error", str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        f"{frame.filename}, line {frame.lineno}, in {frame.name}\n    {frame.line}\n"
        for frame in frames
        if _is_own(Path(frame.filename), folder)
    ]
    detail = "".join(lines[-_MOST_FRAMES:]) + _last_words(error)[:_MOST_CHARACTERS]
    memory = isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(detail.rpartition("\n")[2])
    return "memory" if memory else "error", _ADDRESS.sub(
        "", detail.replace(f"{folder}{os.sep}", "")
    )


def _last_words(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = f"{error.filename}, line {error.lineno}"
        quoted = f"{place}\n    {error.text.strip()[:200]}\n" if error.text else ""
        return f"{quoted}{type(error).__name__}: {error.msg} ({place})"
    text = "".join(traceback.format_exception_only(error)).strip()
    if isinstance(error, EOFError) and "reading a line" in text:
        return f"{text} (a bot has no keyboard, so it cannot call input)"
    return text


def _is_own(file: Path, folder: Path) -> bool:
    """Python, or arena, may be installed somewhere below the bot's folder."""
    libraries = Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2]
    elsewhere = (each for each in libraries if not folder.is_relative_to(each))
    return file.is_relative_to(folder) and not any(map(file.is_relative_to, elsewhere))
