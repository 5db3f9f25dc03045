"""Observes the files that a local learner reads as it starts, such as its configuration."""

import contextlib
import functools
import importlib.util
import os
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from arena.bots.child.file_use import SYSTEM_FOLDERS
from arena.files import cache_folder
from arena.loading.sources import file_state

_opened: list[dict[str, bool]] = []
"""For each observation under way: by file, whether it was opened for writing."""
_modules: set[Path] = set()
"""Counted for every learner, since only the first to import a module is seen to open it."""


@contextlib.contextmanager
def observing(found: set[Path], known: Iterable[Path]) -> Iterator[None]:
    """Adds to `found` the user's files that are read meanwhile, other than those `known`."""
    _listen()
    opened: dict[str, bool] = {}
    _opened.append(opened)
    try:
        yield
    finally:
        _opened.pop()
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).absolute()
    paths = {_source_of(file) for file, written in opened.items() if not written}
    for path in filter(_is_the_users, paths - {script, *known}):
        (_modules if path.suffix == ".py" else found).add(path)
    found |= _modules


def hashes(paths: Iterable[str | Path]) -> dict[str, str]:
    return {str(path): file_state(Path(path)).hash for path in sorted(paths)}


def first_changed(files: Mapping[str, str]) -> str | None:
    return next((path for path, now in hashes(files).items() if now != files[path]), None)


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is only ever one."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _opened and event == "open" and isinstance(file := arguments[0], str | os.PathLike):
            written = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            path = os.path.abspath(file)  # noqa: PTH100
            _opened[-1][path] = written or _opened[-1].get(path, False)

    sys.addaudithook(hear)


def _source_of(file: str) -> Path:
    with contextlib.suppress(ValueError):
        return Path(importlib.util.source_from_cache(file))
    return Path(file)


def _is_the_users(path: Path) -> bool:
    """And not a library's, the system's, a cache's, or in a hidden folder such as `~/.config`."""
    packages = (module for name, module in [*sys.modules.items()] if name.startswith("arena"))
    installed = [folder for module in packages for folder in vars(module).get("__path__", ())]
    others = *installed, sys.prefix, sys.base_prefix, site.getusersitepackages(), *SYSTEM_FOLDERS
    here = Path.cwd()
    hidden = (each for each in path.parents if each.name.startswith("."))
    foreign = [*map(Path, others), cache_folder(""), *hidden]
    is_foreign = any(path.is_relative_to(e) and not here.is_relative_to(e) for e in foreign)
    return not is_foreign and path.is_file()
