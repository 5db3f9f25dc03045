"""From a path or an `exe:` command to the bots that it stands for."""

import ast
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError, unknown
from arena.loading.data_files import data_files, is_clutter
from arena.loading.names import Name
from arena.loading.recipes import BotRecipe, BrokenRecipe, ProgramRecipe, Recipe
from arena.loading.sources import bundle, local_imports, read_source, syntax_tree
from arena.plugins.registry import registry
from arena.terminal import notice

_QUOTED_PATH = re.compile(rb"""["']((?:\./)?\w[\w\-./]{0,200})["']""")
_LARGEST_SCRIPT = 2**20
MAIN_FILES = ("bot.py", "main.py")
_UNREADY = (".ipynb", ".py.txt", ".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class FoundBot:
    label: str
    spec: str
    recipe: Recipe
    identity: str


def names_bots(name: Name) -> bool:
    """Whether `name` can only be meant as a path."""
    return is_python(name.name) or os.path.isdir(name.path) or bool({"/", os.sep} & {*name.name})  # noqa: PTH112


def find_bots(name: Name, game: Game) -> list[FoundBot]:
    """The bot in a file, or those in a folder."""
    path = name.path
    if not os.path.exists(path):  # noqa: PTH110 - never raises
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise InputError(f"cannot find {name.name}: {path.parent.absolute()} is not a folder")
        nearby = os.listdir(path.parent)  # noqa: PTH208
        raise unknown("bot file or folder", path.name, nearby, f"in {path.parent.absolute()}")
    if name.options:
        raise InputError(f"a bot takes no options, but {name.name} was given {min(name.options)}")
    if not path.is_dir():
        if not is_python(path.name):
            raise InputError(f"{name.name} is not a .py file; run a program with exe:{name.name}")
        return [_python_bot(path, name.first, game)]
    paths = bots_in(path, lambda file: _adapter(file, None, game) is not None)
    if not paths:
        raise InputError(f"{name.name} holds no bots: no .py file, and no folder with a bot.py")
    return [_python_bot(each, name.first, game) for each in paths]


def _python_bot(path: Path, function: str | None, game: Game) -> FoundBot:
    main = main_file(path) or path
    owns_folder = main != path
    label = Path(os.path.abspath(path)).name if owns_folder else path.stem  # noqa: PTH100
    spec = f"{path}:{function}" if function else str(path)
    try:
        read_source(main)
        sources = {main, *local_imports(main)}
        files = bundle(main, sources | data_files(main.parent, sources, owns_folder))
    except InputError as error:
        detail = str(error).replace(f"{main.parent}{os.sep}", "")
        return FoundBot(label, spec, BrokenRecipe("error", detail), "unreadable")
    recipe = BotRecipe(function, _adapter(main, function, game), files=files)
    return FoundBot(label, spec, recipe, f"{files.digest} {function} {recipe.adapter}")


def _adapter(file: Path, function: str | None, game: Game) -> str | None:
    try:
        source = read_source(file)
    except InputError:
        return None
    offers: list[str] = registry().call(
        "arena_adapt_bot", source=source, function=function, game=game.name, options=game.options
    )
    if len(offers) > 1:
        raise InputError(f"{file} is claimed by both {' and '.join(offers)}; uninstall one")
    return offers[0] if offers else None


def find_program(text: str, name: Name) -> FoundBot:
    """The command runs in `name.folder`. The files that it names there travel with it."""
    folder, words = name.folder.absolute(), _split(name.first or "")
    named = {word: Path(os.path.normpath(folder / word)) for word in words}
    named = {word: path for word, path in named.items() if os.path.isfile(path)}  # noqa: PTH113
    program = words[0]
    if program not in named and shutil.which(program) is None:
        raise InputError(f"cannot run {text}: there is no program '{program}'")
    # An interpreter is no part of the bot, even if it is installed below this folder.
    local = {
        word: path
        for word, path in named.items()
        if path.is_relative_to(folder) and not path.is_relative_to(Path(sys.prefix, "bin"))
    }
    command = [f"./{local[w].relative_to(folder).as_posix()}" if w in local else w for w in words]
    paths = list(local.values())
    helpers = [helper for path in paths for helper in _mentioned(path, folder)]
    files = bundle(paths[0], [*paths, *helpers], root=folder) if paths else None
    distant = [bundle(path).digest for word, path in named.items() if word not in local]
    identity = shlex.join([*command, files.digest if files else "", *distant])
    return FoundBot(text, text, ProgramRecipe(tuple(command), folder, files=files), identity)


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.sep == "\\" else command)
    except ValueError as error:
        raise InputError(f"cannot read the command '{command}': {error}") from error
    if not words:
        raise InputError("exe: needs a command, as in 'exe:node bot.js'")
    return words


def _mentioned(script: Path, folder: Path) -> set[Path]:
    """The files that a script names in quotes, as in `require("./rules")`."""
    if script.stat().st_size > _LARGEST_SCRIPT or not os.access(script, os.R_OK):
        return set()
    candidates = {
        Path(os.path.normpath(place / (quoted.decode() + suffix)))
        for quoted in _QUOTED_PATH.findall(script.read_bytes())
        for place in (script.parent, folder)
        for suffix in ("", script.suffix)
    }
    inside = (path for path in candidates if path.is_relative_to(folder))
    return {path for path in inside if path.is_file() and not is_clutter(path.name)}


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
