"""Compiles a kernel and its helpers with Numba, and caches the machine code."""

import contextlib
import os
import tempfile
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import platformdirs
from numba.core import errors, event
from numba.extending import overload

from arena.engine.compilation import numba_types
from arena.engine.compilation.diagnostics import CompileFailures
from arena.engine.compilation.hashing import digest, reachable
from arena.engine.game import KERNEL_FUNCTIONS, Game
from arena.engine.states import state_words
from arena.terminal import notice_once

_OPTIONS = {"error_model": "numpy"}  # Checking each division for zero would slow inner loops.
_compiled_as: dict[FunctionType, str | None] = {}  # Each helper's digest when last compiled.


class CompileError(Exception):
    """Numba cannot compile a function."""


def compile_kernel(
    function: Any, game: Game | None, args: tuple[Any, ...], announce: bool
) -> Callable[..., Any]:
    """`function` compiled for `game` and the types of `args`, from the cache if it is there."""
    rules = [getattr(game, name) for name in KERNEL_FUNCTIONS] if game else []
    # `numba_types` has the compiled form of `state_words`.
    helpers = [helper for helper in reachable(function, *rules) if helper is not state_words]
    for helper in helpers:
        _register(helper)
    if game:
        numba_types.register_game(game)
    name = digest(function, game._code_hash if game else "", Path(numba_types.__file__).read_text())
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(_renamed(function, name))
    _enable_cache(dispatcher)
    failures = CompileFailures(helpers)
    try:
        with (
            event.install_listener("numba:compile", _CacheMiss(helpers, announce)),
            event.install_listener("numba:compile", failures),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore", errors.NumbaWarning)
            _compile(dispatcher, tuple(numba.typeof(arg) for arg in args))
    except Exception as error:  # Numba refuses some code with errors that are not its own.
        raise CompileError(failures.explain(function, error)) from error
    compiled: Callable[..., Any] = dispatcher
    return compiled


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    # A cache entry may be damaged, or name a module that is gone: an earlier edit of a local
    # game. Then there may be no room to replace it. Any other cause will recur.
    for remedy in (dispatcher._cache.flush, dispatcher._cache.disable):
        try:
            dispatcher.compile(signature)
            return
        except errors.NumbaError:
            raise
        except Exception:
            with contextlib.suppress(OSError):
                remedy()
    dispatcher.compile(signature)


def _register(helper: FunctionType) -> None:
    """Let compiled code call `helper`, as `numba.extending.register_jitable` does."""
    if helper in _compiled_as:
        return
    _compiled_as[helper] = None
    # Cached kernels carry their helpers along, and two helpers with one symbol name would be
    # confused once loaded into one process, as the same rule for two board sizes can be.
    overload(helper, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(
        lambda *args, **kwargs: _renamed(helper, uuid.uuid4().hex)
    )


def _forget_if_changed(helper: FunctionType) -> None:
    """A notebook can change a global that an earlier compilation froze into a helper."""
    current = digest(helper)
    if _compiled_as[helper] not in (None, current):
        for template in numba_types.type_of_helper(helper).templates:
            template._impl_cache.clear()
            template._compiled_overloads.clear()
    _compiled_as[helper] = current


def _renamed(function: FunctionType, suffix: str) -> FunctionType:
    renamed = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    renamed.__qualname__ = f"{function.__name__}_{suffix}"
    return renamed


def _enable_cache(dispatcher: Any) -> None:
    folder = Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_dir("arena")) / "kernels"
    previous = numba.config.CACHE_DIR
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        numba.config.CACHE_DIR = str(folder)
        dispatcher.enable_caching()
    except (OSError, RuntimeError):
        pass  # A read-only folder, or a function with no source file: compile on every run.
    finally:
        numba.config.CACHE_DIR = previous


class _CacheMiss(event.Listener):  # type: ignore[misc]
    """Numba raises this event only when it must really compile."""

    def __init__(self, helpers: list[FunctionType], announce: bool) -> None:
        self._unchecked, self._announce = list(helpers), announce

    def on_start(self, _: object) -> None:
        if self._announce:
            notice_once("Compiling to machine code; later runs reuse it.")
        while self._unchecked:
            _forget_if_changed(self._unchecked.pop())

    def on_end(self, _: object) -> None:
        pass
