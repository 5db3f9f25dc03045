"""The files that are there for a bot to read, as far as that can be seen before it runs.

What a Python bot then opens and writes is observed, and `watched_files` takes that in.
"""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.loading.sources import local_imports
from arena.store.runs import FILE_NAME
from arena.terminal import notice_once

_CLUTTER = re.compile(
    r"\..*|.*~|__pycache__|__MACOSX|node_modules|venv|Thumbs\.db|desktop\.ini|logs?|caches?"
    rf"|.*\.(log(\.\d+)?|pyc|nbi|nbc|tmp|cache)|(.*[-_.])?log\.txt|{FILE_NAME}.*",
    re.IGNORECASE,
)
# In quotes, or between the control bytes that set strings apart in a compiled program.
_STRING = re.compile(rb"""["'`\x00-\x1f]([\w\x80-\xff./\\() -]{1,200})(?=["'`{%\x00-\x1f])""")
_MOST_SEARCHED_BYTES = 4 * 2**20
_MOST_IN_A_NAMED_FOLDER = 10_000


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, a cache or a log, going by its name."""
    return bool(_CLUTTER.fullmatch(name))


def script_files(main: Path, owns_folder: bool) -> set[Path]:
    """A Python bot with a folder has all of it; one among others, what it imports and names."""
    sources = {main, *local_imports(main)}
    if owns_folder:
        return sources | set(_files_under(main.parent))
    return sources.union(*(named_in(source, main.parent) for source in sources))


def program_files(command: Iterable[str], folder: Path) -> set[Path]:
    """The files and folders that a command names, and the files that those name in turn."""
    program, *arguments = command
    found = {path for path in [resolved(folder, program)] if _is_readable(path)}
    for word in arguments:
        for part in filter(None, {word, *re.split(f"[={os.pathsep}]", word)}):
            found.update(_named_by_argument(part.removesuffix("*"), folder))
    pending = [path for path in found if path.is_relative_to(folder)]
    while pending:
        file = pending.pop()
        helpers = local_imports(file) if file.suffix == ".py" else set()
        new = helpers.union(named_in(file, folder, file.suffix)) - found
        found |= new
        pending += [path for path in new if path.suffix == file.suffix]
    return found


def _named_by_argument(word: str, folder: Path) -> list[Path]:
    path = resolved(folder, word)
    if os.path.isdir(path):  # noqa: PTH112 - never raises
        return named_folder(path)
    if _is_readable(path):
        return [path]
    if not word.isidentifier():
        return []
    return [each for each in folder.glob(f"{word}.*") if is_data(each)]  # As in `java Bot`.


def named_in(file: Path, root: Path, suffix: str = "") -> Iterator[Path]:
    """Programs and compiled libraries open files unobserved, so those that `file` names count.

    `suffix` completes a name, as in `require("./rules")`.
    """
    if not _is_readable(file):
        return
    with file.open("rb") as opened:
        strings = set(_STRING.findall(opened.read(_MOST_SEARCHED_BYTES)))
    names = {each.decode(errors="replace").replace("\\", "/").lstrip("/") for each in strings}
    for place, name in itertools.product({root, file.parent}, names):
        for path in {resolved(place, name), resolved(place, name + suffix)}:
            if not (os.path.exists(path) and _lies_in(path, root)):  # noqa: PTH110
                continue
            if _is_readable(path):
                yield path
            elif path.is_dir() and not any(path.glob("*.py")):  # One with code may be a rival's.
                yield from named_folder(path)


def _lies_in(path: Path, root: Path) -> bool:
    inside = Path(os.path.relpath(path, root)).parts if path.anchor == root.anchor else ()
    return bool(inside) and not any(map(is_clutter, inside))  # `..` looks hidden.


def named_folder(folder: Path) -> list[Path]:
    files = list(itertools.islice(_files_under(folder), _MOST_IN_A_NAMED_FOLDER + 1))
    if len(files) <= _MOST_IN_A_NAMED_FOLDER:
        return files
    notice_once(f"{folder} holds too many files to watch; after changing one, use --redo.")
    return []


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name)]
        yield from filter(is_data, (Path(parent, name) for name in names))


def is_data(path: Path) -> bool:
    return not is_clutter(path.name) and _is_readable(path)


def _is_readable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113 - never raises


def resolved(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))
