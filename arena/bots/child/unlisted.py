"""Imports from a folder that the sandbox does not let a bot list, such as a class's."""

import importlib.util
import os
from importlib.machinery import ModuleSpec
from pathlib import Path


class UnlistedFolder:
    """A hook for `sys.path_hooks`. Python's own finder would take the folder for empty."""

    def __init__(self, path: str) -> None:
        if not os.path.isdir(path) or _opens(Path(path)):  # noqa: PTH112 - never raises
            raise ImportError(path)
        self._folder = Path(path)

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        place = self._folder / name.rpartition(".")[2]
        for file in (place / "__init__.py", Path(f"{place}.py")):
            if _opens(file):
                return importlib.util.spec_from_file_location(name, file)
        if not _opens(place) or not place.is_dir():
            return None
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = [str(place)]
        return spec


def _opens(path: Path) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
