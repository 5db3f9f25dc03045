"""`new`."""

import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Literal, get_args

from arena.errors import InputError, unknown
from arena.files import write_whole
from arena.plugins.registry import registry
from arena.plugins.scaffold import bot_file, module_name, package_files

Kind = Literal["game", "agent", "bot"]

_NAME = re.compile(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*")
_LONGEST_NAME = 50


def new(kind: Kind, name: str) -> Path:
    """Write a working plugin into `./NAME`, or a bot into `./NAME.py`. Returns that path."""
    if kind not in get_args(Kind):
        raise unknown("kind", kind, get_args(Kind))
    name = name.removesuffix(".py") if kind == "bot" else name
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        raise InputError(
            f"'{name}' cannot name a new {kind}: use up to {_LONGEST_NAME} letters and digits, "
            "with - or _ between words"
        )
    path = Path(f"{name}.py" if kind == "bot" else name)
    if os.path.lexists(path):
        raise InputError(f"{path} already exists; choose another name")
    if reason := _why_taken(kind, name):
        raise InputError(f"'{name}' is taken: {reason}")
    if kind == "bot":
        write_whole(path, bot_file(name).encode())
    else:
        _write_package(path, package_files(kind, name))
    return path


def _why_taken(kind: Kind, name: str) -> str | None:
    from arena.loading.names import COMMAND
    from arena.loading.roster import RESERVED

    if kind == "bot":
        hidden = name in (*sys.stdlib_module_names, "arena", "numpy")
        return f"{name}.py would hide the Python module of that name" if hidden else None
    if name in (*RESERVED, COMMAND):
        return "arena reserves it"
    for plugin, spec in registry().games if kind == "game" else registry().agents:
        if spec.name == name:
            return f"the plugin {plugin} offers it"
    if importlib.util.find_spec(module_name(name)):
        return f"a module called {module_name(name)} is installed"
    return None


def _write_package(folder: Path, files: dict[Path, str]) -> None:
    try:
        for path, text in files.items():
            write_whole(folder / path, text.encode())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Half a package would block a second try.
        raise
