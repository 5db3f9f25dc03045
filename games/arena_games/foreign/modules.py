"""The module that registers an environment: importing it, and finding the user's own files."""

import importlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import arena

_INSTALLED = {"site-packages", "dist-packages"}


def split_id(bridge: str, typed: str) -> tuple[str, str]:
    """The parts of `[module:]id`. The module is imported, since that registers the id."""
    module, _, name = typed.rpartition(":")
    try:
        if module:
            _import(module)
    except (ImportError, TypeError, ValueError) as error:
        raise arena.InputError(f"cannot import '{module}' for {bridge}:{typed}: {error}") from error
    return module, name


def _import(module: str) -> None:
    """One that is not installed may lie in the working directory."""
    package, here = module.partition(".")[0], str(Path.cwd())
    is_known = package in sys.modules or importlib.util.find_spec(package)
    importlib.invalidate_caches()
    if not is_known and PathFinder.find_spec(package, [here]):
        sys.path.append(here)
    importlib.import_module(module)


def own_files(typed: str, environment: object) -> list[Path]:
    """The source of the named module and of the environment's classes, unless pip put it there.

    A script is left out, as it may hold the agents and the run as well.
    """
    modules = {typed.rpartition(":")[0], *(base.__module__ for base in type(environment).__mro__)}
    files: set[Path] = set()
    for package in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names:
        found = getattr(sys.modules.get(package), "__spec__", None)
        if package == "__main__" or found is None:
            continue
        places = found.submodule_search_locations or [found.origin or ""]
        for place in map(Path, places):
            if not _INSTALLED.intersection(place.parts):
                files.update(place.rglob("*.py") if found.submodule_search_locations else [place])
    return sorted(files)
