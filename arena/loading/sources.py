"""The local files that a game or an agent is made of: finding, hashing and importing them."""

import ast
import codecs
import contextlib
import hashlib
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from arena.errors import InputError
from arena.files import hash_file, read_bytes

MAX_SOURCE_BYTES = 100 * 2**20  # Some bots carry their weights in the source.
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_loaded_helpers: set[str] = set()


class Stamp(NamedTuple):
    """Changes whenever a file is written, even with the contents that it had before."""

    modified: int
    changed: int
    size: int


def stamp(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size)


class FileState(NamedTuple):
    stamp: Stamp | None
    hash: str
    """Empty if there is no such file to read."""

    def written_since(self, before: "FileState") -> bool:
        """True of an edit that was undone, but not of a chmod or a new hard link."""
        if self.stamp and before.stamp and self.stamp.modified == before.stamp.modified:
            return self.hash != before.hash
        return self != before


def file_state(path: Path) -> FileState:
    before = stamp(path)  # First, so that a write during the hashing shows later.
    with contextlib.suppress(InputError):
        if os.path.isfile(path):  # noqa: PTH113 - never raises
            return FileState(before, hash_file(path).hex())
    return FileState(before, "")


@dataclass(frozen=True)
class Bundle:
    """Files under one folder. A cluster copies them to its workers and changes only `root`."""

    root: Path
    names: tuple[str, ...]
    """Relative to `root`, with forward slashes. The first is the main file."""
    digest: str
    states: tuple[FileState, ...] = field(compare=False)

    @property
    def main(self) -> Path:
        return self.root / self.names[0]

    @property
    def paths(self) -> list[Path]:
        return [self.root / name for name in self.names]

    @property
    def helper_packages(self) -> set[str]:
        """The top-level names under which its other Python files are imported."""
        helpers = (name for name in self.names[1:] if name.endswith(".py"))
        return {name.partition("/")[0].removesuffix(".py") for name in helpers}


def bundle(main: Path, others: Iterable[Path] = (), root: Path | None = None) -> Bundle:
    """Hash `main` together with `others`, which lie below `root`: by default, its folder."""
    root = root or main.absolute().parent
    first, *rest = (path.absolute().relative_to(root).as_posix() for path in (main, *others))
    names = (first, *sorted({*rest} - {first}))
    states = tuple(FileState(stamp(root / name), hash_file(root / name).hex()) for name in names)
    digest = hashlib.sha256()
    for name, state in zip(names, states, strict=True):
        digest.update(name.encode(errors="replace") + bytes.fromhex(state.hash))
    return Bundle(root, names, digest.hexdigest()[:20], states)


def local_imports(main: Path) -> set[Path]:
    """The files beside `main` that it imports, directly or not, found without running it."""
    found: set[Path] = set()
    pending = [main]
    while pending:
        importer = pending.pop()
        for name in _imported_names(importer, beside_main=importer.parent == main.parent):
            files = {main.parent / f"{name}.py", *(main.parent / name).rglob("*.py")}
            new = {file for file in files if file.is_file()} - found - {main}
            found |= new
            pending.extend(new)
    return found


def _imported_names(path: Path, beside_main: bool) -> set[str]:
    modules = []
    tree = syntax_tree(path)
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                modules += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                modules.append(module)
            case ast.ImportFrom(module=module, names=aliases, level=1) if beside_main:
                modules += [module] if module else [alias.name for alias in aliases]
            case ast.Call(
                func=ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str(module)), *_],
            ):
                modules.append(module)
    if not tree.body:  # A file with a syntax error still has its helpers.
        with contextlib.suppress(InputError):
            modules = _IMPORT_LINE.findall(read_source(path))
    names = {module.partition(".")[0] for module in modules}
    return set(filter(str.isidentifier, names)) - sys.stdlib_module_names - {"arena"}


def read_source(path: Path) -> str:
    """A Python file's text, in whichever encoding an editor saved it."""
    data = read_bytes(path, MAX_SOURCE_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = importlib.util.decode_source(data)
        except (SyntaxError, UnicodeDecodeError):
            text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def syntax_tree(path: Path) -> ast.Module:
    """Empty for a file that cannot be parsed, which is reported when the file is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_source(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def import_bundle(files: Bundle) -> ModuleType:
    """Run the main file once for each version of its contents."""
    name = f"arena_local_{files.digest}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(files.main)
        sys.modules[name] = module
        try:
            with contextlib.redirect_stdout(sys.stderr), _own_helpers(files):
                # Not through a loader: its bytecode cache misses edits made within one second.
                exec(compile(read_source(files.main), files.main, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextlib.contextmanager
def _own_helpers(files: Bundle) -> Iterator[None]:
    """Import helpers afresh: those loaded earlier may be since edited, or another game's."""
    packages = files.helper_packages
    for name in [name for name in _loaded_helpers if name.partition(".")[0] in packages]:
        sys.modules.pop(name, None)
    before, had_no_cache = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(files.root))
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = had_no_cache
        sys.path.remove(str(files.root))
        _loaded_helpers.update(n for n in {*sys.modules} - before if n.split(".")[0] in packages)
