"""Local Python files: which neighbours they import, and importing them by path."""

import ast
import contextlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from arena.project.bundles import Bundle


def local_imports(main: Path) -> set[Path]:
    """The files beside `main` that it imports, directly or not, found without running it."""
    found: set[Path] = set()
    pending = [main]
    while pending:
        for name in _imported_names(pending.pop()):
            files = {main.parent / f"{name}.py", *(main.parent / name).rglob("*.py")}
            new = {file for file in files if file.is_file()} - found - {main}
            found |= new
            pending.extend(new)
    return found


def _imported_names(path: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Reported when the file is run.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def import_bundle(files: Bundle) -> ModuleType:
    """Run the main file once for each version of its contents."""
    name = f"arena_local_{files.digest}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(files.main)
        sys.modules[name] = module
        sys.path.insert(0, str(files.root))
        try:
            with contextlib.redirect_stdout(sys.stderr):
                # Not through a loader: its bytecode cache misses edits made within one second.
                exec(compile(files.main.read_bytes(), files.main, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.path.remove(str(files.root))
    return sys.modules[name]
