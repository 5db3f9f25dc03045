"""`python start.py MODULE ARGUMENTS...` calls the `main` of a module in this folder.

The folder becomes a package of its own, off the path, so that it hides no submission's module.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

_PACKAGE = "_arena_kaggle"

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    sys.modules[_PACKAGE].__path__ = [str(folder)]
    module, *arguments = sys.argv[1:]
    del sys.argv[1:]  # A submission may parse them.
    importlib.import_module(f"{_PACKAGE}.{module}").main(*arguments)
