"""Runs a submission's file as Kaggle does, and makes each run as if it were the first."""

import ast
import gc
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

_KAGGLE_FOLDER = "/kaggle_simulations/agent"
_USUAL_NAMES = ("agent", "my_agent")
INSTALLED = {"site-packages", "dist-packages"}
_NO_FILE = (
    "Kaggle does not define __file__, so this submission plays here but would fail there; "
    f"name its files as {_KAGGLE_FOLDER}/NAME"
)


class Submission:
    def __init__(self, path: Path, function: str) -> None:
        self._path, self._folder, self._function = path, path.parent, function
        self._search_path = list(sys.path)
        self._libraries = set(sys.modules)
        self._compiled: dict[str, CodeType] = {}
        sys.dont_write_bytecode = True
        self._compile_own_modules_too()

    def try_out(self) -> list[str]:
        """Names its errors before the first game, and imports its libraries off the clock.

        Returns warnings for its author.
        """
        callables, warnings = None, []
        if not self._function and "__file__" in self._compile(str(self._path)).co_names:
            try:
                callables = self._callables(with_file=False)
            except Exception as error:
                if isinstance(error, NameError) and error.name == "__file__":
                    warnings.append(_NO_FILE)
                self._forget_last_run()
        callables = callables or self._callables()
        chosen = self._choose(callables)
        for name in () if self._function else _USUAL_NAMES:
            if callables.get(name, callables[chosen]) is not callables[chosen]:
                print(f"arena: as on Kaggle, the last callable plays: '{chosen}', not '{name}'.")
        del callables
        self._forget_last_run()
        gc.freeze()  # What is left is libraries, which would make each collection slow.
        return warnings

    def run(self) -> Any:
        """The callable that plays."""
        self._forget_last_run()
        callables = self._callables()
        return callables[self._choose(callables)]

    def _callables(self, with_file: bool = True) -> dict[str, Any]:
        sys.path[:] = [*self._search_path, str(self._folder)]
        os.chdir(self._folder)
        names: dict[str, Any] = {"__file__": str(self._path)} if with_file else {}
        exec(self._compile(str(self._path)), names)
        return {name: value for name, value in names.items() if callable(value)}

    def _choose(self, callables: dict[str, Any]) -> str:
        chosen = self._function or next(reversed(callables), "agent")
        if chosen not in callables:
            raise LookupError(f"{self._path.name} defines no function '{chosen}'")
        return chosen

    def _forget_last_run(self) -> None:
        for name in sys.modules.keys() - self._libraries:
            fields = getattr(sys.modules[name], "__dict__", {})
            place = fields.get("__file__") or next(iter(fields.get("__path__") or ()), "")
            # Compiled code cannot be loaded twice.
            if place and self._owns(place) and not place.endswith(tuple(EXTENSION_SUFFIXES)):
                del sys.modules[name]
            else:
                self._libraries.add(name)
        gc.collect()  # The last run's globals are a cycle, and may hold a large model.

    def _owns(self, file: str) -> bool:
        """Whether it lies in the bot's folder, or in one that the bot has put on the path."""
        path = Path(os.path.abspath(file))  # noqa: PTH100 - also removes ".."
        added = [os.path.abspath(each) for each in sys.path if each not in self._search_path]  # noqa: PTH100
        standard = path.is_relative_to(Path(os.__file__).parent)
        return (
            not standard
            and INSTALLED.isdisjoint(path.parts)
            and any(map(path.is_relative_to, [str(self._folder), *added]))
        )

    def _compile(self, file: str) -> CodeType:
        """With the bot's own folder in each string that names the one it would have on Kaggle.

        Patching `open` would miss compiled libraries, `sys.path` and other programs.
        """
        if file not in self._compiled:
            source = Path(file).read_bytes()
            tree: Any = compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
            for node in ast.walk(tree) if _KAGGLE_FOLDER.encode() in source else ():
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    node.value = node.value.replace(_KAGGLE_FOLDER, self._folder.as_posix())
            self._compiled[file] = compile(tree, file, "exec", dont_inherit=True)
        return self._compiled[file]

    def _compile_own_modules_too(self) -> None:
        get_code = SourceFileLoader.get_code

        def get_own_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return self._compile(loader.path) if self._owns(loader.path) else get_code(loader, name)

        SourceFileLoader.get_code = get_own_code  # type: ignore[assignment, method-assign]
