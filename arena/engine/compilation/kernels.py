"""`@kernel`: a loop written once, which runs compiled wherever its game allows."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, TypeVar

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.interrupts import interruptible
from arena.terminal import notice_once

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_one_at_a_time = threading.RLock()
_loading_seconds = 0.0

while_loading: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
"""A bot's process replaces this, to stop the referee's clock too."""
announce_compiling = True
"""A bot's process clears this, as the notice would be taken for the bot's own output."""

compile_times: list[float] = []
"""The seconds that each kernel took, of those that were not in the cache."""

refused: dict[str, str] = {}
"""Why a kernel would not compile for a game, by the game's code hash."""


def working_clock() -> float:
    """Seconds on a clock that stands still while kernels are being compiled or loaded."""
    return time.perf_counter() - _loading_seconds


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """Stop the working clock."""
    global _loading_seconds
    started = time.perf_counter()
    try:
        with while_loading():
            yield
    finally:
        _loading_seconds += time.perf_counter() - started


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Stop the working clock, once any other thread has finished compiling."""
    with _one_at_a_time, loading(), interruptible():
        yield


class _Delay:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def run(self, function: Callable[..., Returned], *args: Any, **kwargs: Any) -> Returned:
        started = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            self.seconds -= time.perf_counter() - started


_delay: ContextVar[_Delay | None] = ContextVar("delay", default=None)


@contextlib.contextmanager
def delaying_compilation(seconds: float) -> Iterator[None]:
    """Run the kernels not yet loaded as plain Python, until that has taken `seconds`."""
    token = _delay.set(_Delay(seconds))
    try:
        yield
    finally:
        _delay.reset(token)


class CompileError(Exception):
    """Numba cannot compile a kernel for the arguments given, so nothing of it has run."""

    def __init__(self, reason: str, never_compiled: bool) -> None:
        super().__init__(reason)
        self.reason, self.never_compiled = reason, never_compiled


class Kernel(Generic[Arguments, Returned]):
    """A function that is compiled, with every helper that it calls, for each signature in use.

    If its first argument is a `Game`, it is compiled once for each compiled game and runs as
    plain Python for the others. Compiled kernels release the GIL.
    """

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._versions: dict[str, Callable[..., Returned]] = {}

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        game = args[0] if args and isinstance(args[0], Game) else None
        if game is not None and not game.compiled:
            return self.py_func(*args, **kwargs)
        key = game._code_hash if game is not None else ""
        version = self._versions.get(key) or self._build(key, game)
        try:
            return version(*args, **kwargs)
        except CompileError as error:
            self._refuse(key, error)
        return self.py_func(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.py_func,)

    @property
    def _numba_type_(self) -> Any:
        """Makes a kernel an ordinary helper when another kernel calls it."""
        from arena.engine.compilation import numba_types

        return numba_types.type_of_helper(self.py_func)

    def _build(self, key: str, game: Game | None) -> Callable[..., Returned]:
        if os.environ.get("ARENA_COMPILE") == "0":
            return self.py_func
        if (delay := _delay.get()) and delay.seconds > 0:
            return functools.partial(delay.run, self.py_func)
        with compiling():
            from arena.engine.compilation import compiler  # Numba is slow to import.

            if key not in self._versions:
                self._versions[key] = compiler.compiled(self.py_func, game)
        return self._versions[key]

    def _refuse(self, key: str, error: CompileError) -> None:
        if key:
            refused.setdefault(key, error.reason)
        if error.never_compiled:
            self._versions[key] = self.py_func
        notice_once(f"{error.reason}. Running it as plain Python, which is much slower.")


def prefetch(array: Array, index: int) -> None:
    """In a kernel, start bringing `array[index]` into the cache. In plain Python, do nothing."""


def kernel(function: Callable[Arguments, Returned]) -> Kernel[Arguments, Returned]:
    """Mark a function as a `Kernel`."""
    return Kernel(function)
