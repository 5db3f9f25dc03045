"""Compiles a kernel and its helpers with Numba."""

import contextlib
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import errors, event
from numba.extending import overload

from arena.engine.compilation import kernels, numba_types
from arena.engine.compilation.cache import enable_cache
from arena.engine.compilation.diagnostics import CompileFailures
from arena.engine.compilation.hashing import code_digest, constant_lists, reachable
from arena.engine.compilation.inlining import HelperCompiler
from arena.engine.game import KERNEL_FUNCTIONS, Game
from arena.terminal import notice_once

_OPTIONS = {
    "error_model": "numpy",  # Checking each division for zero would slow inner loops.
    "nogil": True,
    "forceinline": True,
    "no_cpython_wrapper": False,
    "no_cfunc_wrapper": True,
}
_compiled_as: dict[FunctionType, str | None] = {}  # Each helper's digest when last compiled.


def compiled(function: Any, game: Game | None) -> Callable[..., Any]:
    """`function` for `game`. A call with new types of argument compiles it, or reads the cache."""
    rules = [getattr(game, name) for name in KERNEL_FUNCTIONS] if game else []
    helpers = [each for each in reachable(function, *rules) if each not in numba_types.INTRINSICS]
    for helper in helpers:
        _register(helper)
    if game:
        numba_types.register_game(game)
    game_hash = game._code_hash if game else ""
    name = code_digest(function, game_hash, Path(numba_types.__file__).read_text())
    dispatcher = numba.njit(**_OPTIONS)(_renamed(function, name))
    enable_cache(dispatcher)
    # Numba calls this only for types that it has no code for, so other calls cost nothing more.
    dispatcher._compile_for_args = _Compiler(dispatcher, function, helpers)
    return cast(Callable[..., Any], dispatcher)


class _Compiler:
    """Compiles one more signature off the clock, or raises `CompileError`."""

    def __init__(self, dispatcher: Any, function: Any, helpers: list[FunctionType]) -> None:
        self._dispatcher, self._function, self._helpers = dispatcher, function, helpers
        self._compile_for_args = dispatcher._compile_for_args
        self._refusals: dict[tuple[Any, ...], str] = {}

    def __call__(self, *args: Any) -> Any:
        signature = tuple(map(self._dispatcher.typeof_pyval, args))
        if signature not in self._refusals:
            failures = CompileFailures(self._helpers)
            try:
                with (
                    kernels.compiling(),
                    event.install_listener("numba:compile", _CacheMiss(self._helpers)),
                    event.install_listener("numba:compile", failures),
                    event.install_timer("numba:compile", kernels.compile_times.append),
                    warnings.catch_warnings(),
                ):
                    warnings.simplefilter("ignore", errors.NumbaWarning)
                    return self._compile(args)
            except Exception as error:  # Numba refuses some code with errors that are not its own.
                self._refusals[signature] = failures.explain(self._function, error)
        raise kernels.CompileError(self._refusals[signature], not self._dispatcher.signatures)

    def _compile(self, args: tuple[Any, ...]) -> Any:
        # A cache entry may name a module that is gone: an earlier edit of a local game. Then it
        # may be impossible to replace it. Any other cause will recur.
        cache = self._dispatcher._cache
        for remedy in (cache.flush, cache.disable):
            try:
                return self._compile_for_args(*args)
            except errors.NumbaError:
                raise
            except Exception:
                with contextlib.suppress(OSError):
                    remedy()
        return self._compile_for_args(*args)


def _register(helper: FunctionType) -> None:
    """Let compiled code call `helper`, as `numba.extending.register_jitable` does."""
    if helper in _compiled_as:
        return
    _compiled_as[helper] = None
    # Cached kernels carry their helpers along, and two helpers with one symbol name would be
    # confused once loaded into one process, as the same rule for two board sizes can be.
    overload(helper, jit_options={"pipeline_class": HelperCompiler, **_OPTIONS}, strict=False)(
        lambda *args, **kwargs: _renamed(helper, uuid.uuid4().hex)
    )


def _forget_if_changed(helper: FunctionType) -> None:
    """A notebook can change a global that an earlier compilation froze into a helper."""
    current = code_digest(helper)
    if _compiled_as[helper] not in (None, current):
        for template in numba_types.type_of_helper(helper).templates:
            template._impl_cache.clear()
            template._compiled_overloads.clear()
    _compiled_as[helper] = current


def _renamed(function: FunctionType, suffix: str) -> FunctionType:
    tuples = constant_lists(function)  # Numba compiles in a global tuple, but no list.
    renamed = FunctionType(
        function.__code__,
        function.__globals__ | tuples if tuples else function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    renamed.__qualname__ = f"{function.__name__}_{suffix}"
    return renamed


class _CacheMiss(event.Listener):  # type: ignore[misc]
    """Numba raises this event only when it must really compile."""

    def __init__(self, helpers: list[FunctionType]) -> None:
        self._unchecked = list(helpers)

    def on_start(self, _: object) -> None:
        if kernels.announce_compiling:
            notice_once("Compiling to machine code; later runs reuse it.")
        while self._unchecked:
            _forget_if_changed(self._unchecked.pop())

    def on_end(self, _: object) -> None:
        pass
