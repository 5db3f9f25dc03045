"""Finds the helpers that a function calls, and hashes everything it would compile in.

Numba's cache only notices changes to a kernel's own file. Naming each kernel after this hash
keeps it from running the old version of a rule that lives in another file.
"""

import dis
import functools
import hashlib
import sys
from collections.abc import Iterator
from enum import Enum, EnumType
from numbers import Integral
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_KNOWN_TO_NUMBA = {"numpy", "numba", "scipy", *sys.stdlib_module_names}
_LONGEST_TUPLE = 256  # Longer ones are slow to compile.
_MOST_AXES = 3


def reachable(*roots: Any) -> list[FunctionType]:
    """The Python functions among `roots`, and all that they refer to, in a stable order."""
    found: dict[FunctionType, None] = {}
    pending = list(roots)
    while pending:
        function = _python_function(pending.pop())
        if function is not None and function not in found:
            found[function] = None
            pending.extend(_references(function))
    return list(found)


def digest(*values: Any) -> str:
    """A hash of `values` and of the code and constants of every function that they reach."""
    parts = [_spell(value) for value in values]
    for function in reachable(*values):
        parts.append(_spell(function.__code__))
        parts.extend(_spell(value) for value in _references(function))
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:20]


def code_digest(*values: Any) -> str:
    """`digest`, and also of the lists that compiling would freeze."""
    return digest(*values, *(tuple(constant_lists(each).items()) for each in reachable(*values)))


def constant_lists(function: FunctionType) -> dict[str, tuple[Any, ...]]:
    """The global lists that it reads, if named in capitals, as tuples that mean the same.

    Code that changes such a list will not compile with a tuple, and so runs as plain Python.
    """
    names = {name for code in _nested_code(function.__code__) for name in code.co_names}
    values = {name: function.__globals__.get(name) for name in sorted(names) if name.isupper()}
    return {
        name: _as_tuple(value)
        for name, value in values.items()
        if isinstance(value, list) and _can_be_tuple(value)
    }


def _can_be_tuple(value: Any) -> bool:
    if type(value) not in (list, tuple):
        return isinstance(value, int | float | str | np.generic)
    # As an index, [0, 1] picks two rows of an array, where (0, 1) picks one cell.
    like_a_cell = len(value) <= _MOST_AXES and all(isinstance(each, Integral) for each in value)
    if len(value) > _LONGEST_TUPLE or (like_a_cell and isinstance(value, list)):
        return False
    return all(map(_can_be_tuple, value))


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list | tuple) else value


def _python_function(value: Any) -> FunctionType | None:
    if callable(value) and not isinstance(value, FunctionType):
        value = getattr(value, "py_func", None)  # A kernel, or a function jitted by its author.
    if isinstance(value, FunctionType) and not _is_library(value.__module__):
        return value
    return None


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_TO_NUMBA


def _references(function: FunctionType) -> Iterator[Any]:
    """Defaults, closed-over values and globals, following `module.name` to the name."""
    yield from function.__defaults__ or ()
    closure = {
        name: cell.cell_contents
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        )
    }
    for code in _nested_code(function.__code__):
        value = None
        for operation, name in _instructions(code):
            if operation == "LOAD_GLOBAL":
                value = function.__globals__.get(name)
            elif operation == "LOAD_DEREF":
                value = closure.get(name)
            elif operation in ("LOAD_ATTR", "LOAD_METHOD") and _is_own_module(value):
                value = getattr(value, name, None)
            else:
                value = None
            if value is not None:
                yield value


@functools.lru_cache(4096)  # Every kernel reaches the same rules, and disassembling is slow.
def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    named = ((each.opname, each.argval) for each in dis.get_instructions(code))
    return [each for each in named if each[0] != "EXTENDED_ARG"]


def _is_own_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and not _is_library(value.__name__)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _spell(value: Any) -> str:
    """Text that is the same in every process for values that compile alike."""
    if isinstance(value, CodeType):
        return _spell((value.co_code, value.co_names, value.co_consts, value.co_argcount))
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, EnumType):
        members: dict[str, Enum] = dict(value.__members__)
        return _spell(tuple((name, member.value) for name, member in members.items()))
    if isinstance(value, Enum):
        return _spell((type(value), value.name))
    if isinstance(value, tuple):
        return f"({','.join(map(_spell, value))})"
    if isinstance(value, frozenset):
        return _spell(tuple(sorted(map(_spell, value))))
    if isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))
