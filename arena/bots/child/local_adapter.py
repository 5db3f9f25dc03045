"""Loads a local adapter from the sources that the referee sent, so that it needs no file."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from arena.bots.messages import LocalAdapter


def load_adapter(adapter: LocalAdapter) -> Callable[..., Any]:
    """Its helpers can then be imported by the bot too, unless the bot has its own copy."""
    sys.meta_path.append(_Finder(adapter.sources))
    name, source = next(iter(adapter.sources.items()))
    module = sys.modules["__adapter__"] = ModuleType("__adapter__")
    module.__file__ = f"{adapter.folder}/{name}"
    exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    function: Callable[..., Any] = getattr(module, adapter.function)
    return function


class _Finder:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        is_package = any(file.startswith(f"{stem}/") for file in self._sources)
        if not (is_package or f"{stem}.py" in self._sources):
            return None
        loader: Any = self
        origin = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        return importlib.util.spec_from_loader(name, loader, origin=origin, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = str(module.__spec__ and module.__spec__.origin)
        exec(compile(self._sources.get(file, ""), file, "exec", dont_inherit=True), vars(module))
