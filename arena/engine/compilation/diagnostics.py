"""Turns Numba's page-long refusal into a line that names the author's function."""

import dis
import re
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import event

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_NO_OVERLOAD = re.compile(r"No implementation of function .*?(\w+)'?(?: at 0x\w+)?>\) found")
_LONGEST_REASON = 120
_TOO_TANGLED = "Numba cannot type this line; use only numbers, tuples, arrays and plain loops"
_NO_LISTS = "a list cannot be used like this; fill a NumPy array of fixed size, or loop without one"
_PLAIN_WORDS = {
    r"Untyped global name '(\w+)'.*'(list|dict|set)'": (
        "the global {0} is a {1}; make it a tuple or a NumPy array"
    ),
    r"Cannot type (empty )?list|list\(undefined\)|[Uu]nify.*list": _NO_LISTS,
}


class CompileFailures(event.Listener):  # type: ignore[misc]
    """Notes the innermost of `functions` that fails to compile, which Numba's error can omit."""

    def __init__(self, functions: list[FunctionType]) -> None:
        self._codes = {function.__code__ for function in functions}
        self._innermost: tuple[FunctionType, BaseException] | None = None

    def on_start(self, _: object) -> None:
        pass

    def on_end(self, ended: Any) -> None:
        function, error = ended.data["dispatcher"].py_func, sys.exception()
        if error and self._innermost is None and function.__code__ in self._codes:
            self._innermost = function, error

    def explain(self, kernel: FunctionType, outermost: Exception) -> str:
        function, error = self._innermost or (kernel, outermost)
        place = f"{Path(function.__code__.co_filename).name}, line {_line(function, error)}"
        return f"Cannot compile {function.__name__} ({place}): {_reason(error)}"


def _line(function: FunctionType, error: BaseException) -> int:
    code = function.__code__
    if isinstance(error, KeyError):
        for instruction in dis.get_instructions(code):
            if instruction.argval in error.args and instruction.positions:
                return instruction.positions.lineno or code.co_firstlineno
    file = re.escape(Path(code.co_filename).name)
    mentioned = re.search(rf'{file}(?:", line | \()(\d+)', str(error))
    return int(mentioned[1]) if mentioned else code.co_firstlineno


def _reason(error: BaseException) -> str:
    if isinstance(error, KeyError):
        return f"the record has no field {error}"
    if isinstance(error, RecursionError):
        return "recursion is not supported"
    lines = _COLOUR.sub("", str(error)).splitlines()
    told = (line.strip() for line in lines if line.strip() and not line.startswith("Failed in"))
    reason = next(told, type(error).__name__)
    for pattern, words in _PLAIN_WORDS.items():
        if found := re.search(pattern, reason):
            return words.format(*found.groups())
    if called := _NO_OVERLOAD.match(reason):
        return f"Numba has no {called[1]} for these arguments"
    reason = re.split(r" of type |\. Raised from", reason)[0].rstrip(".")
    return reason if len(reason) <= _LONGEST_REASON else _TOO_TANGLED
