"""Tells the bots in a folder from their helpers, by reading the files and never running them."""

import ast
from collections.abc import Callable
from pathlib import Path

from arena.errors import InputError
from arena.project.imports import local_imports, syntax_tree
from arena.terminal import notice

MAIN_FILES = ("bot.py", "main.py")
_UNREADY = (".ipynb", ".py.txt", ".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")


def main_file(folder: Path) -> Path | None:
    try:
        return next((folder / name for name in MAIN_FILES if (folder / name).is_file()), None)
    except OSError:
        return None


def bots_in(folder: Path, is_foreign_bot: Callable[[Path], bool]) -> list[Path]:
    """Bot files and bots' folders. A folder that holds only a `bot.py` is itself that bot."""
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
    files = [path for path in entries if is_python(path.name) and not path.is_dir()]
    helpers = {helper for file in files for helper in local_imports(file)}
    packages = {folder / helper.relative_to(folder).parts[0] for helper in helpers}
    subfolders = [path for path in entries if path.is_dir() and path not in packages]
    own_folders = [path for path in subfolders if main_file(path)]

    if main_file(folder) and not own_folders:
        rivals = [file for file in files if file not in helpers and file.name not in MAIN_FILES]
        if not any(_has_entry_point(file) or is_foreign_bot(file) for file in rivals):
            return [folder]
    for path in subfolders:
        if path not in own_folders and (reason := _why_no_bot(path)):
            notice(f"Left out {path}: {reason}.")
    for path in entries:
        if path not in subfolders and path.name.lower().endswith(_UNREADY):
            notice(f"Left out {path}: a bot is a .py file, or a folder.")
    # A file that nothing imports is somebody's entry, even if it turns out to be broken.
    return sorted([*own_folders, *(f for f in files if f not in helpers or _has_entry_point(f))])


def _why_no_bot(folder: Path) -> str | None:
    """What is wrong with a folder that seems to be somebody's entry. None for one of data."""
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*"))
    if nested := next((path for path in inside if path.name in MAIN_FILES), None):
        return f"{nested} must be directly in it"  # An unpacked archive often adds a level.
    if any(path.name.lower().endswith((".py", *_UNREADY)) for path in inside):
        return f"it has no {' or '.join(MAIN_FILES)}"
    return None


def is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def _has_entry_point(file: Path) -> bool:
    for statement in syntax_tree(file).body:
        match statement:
            case ast.FunctionDef(name="choose", args=ast.arguments(args=[_])):
                return True
            case ast.ClassDef(bases=bases) if {"Agent", "arena.Agent"} & {*map(ast.unparse, bases)}:
                return any(getattr(each, "name", "") == "act" for each in statement.body)
    return False
