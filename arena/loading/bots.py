"""From a path or an `exe:` command to the bots that it stands for."""

import ast
import importlib.util
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError, unknown
from arena.loading.bot_files import program_files, script_files
from arena.loading.names import Name
from arena.loading.recipes import BotRecipe, BrokenRecipe, ProgramRecipe, Recipe
from arena.loading.sources import bundle, local_imports, read_source, syntax_tree
from arena.plugins.registry import registry
from arena.terminal import notice, split_command

MAIN_FILES = ("bot.py", "main.py")
_UNREADY = (".ipynb", ".py.txt", ".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")
_TO_BUILD = {
    ".java": 'compile it with javac, then enter "exe:java -cp FOLDER CLASS"',
    **dict.fromkeys((".c", ".cc", ".cpp", ".rs", ".go"), "compile it, then enter exe:./PROGRAM"),
    **dict.fromkeys((".js", ".mjs"), 'enter it as "exe:node FILE"'),
}
_REMEDIES = {
    **dict.fromkeys(_UNREADY, "unpack it, and enter the file or folder that it holds"),
    ".ipynb": "export the notebook's code as a .py file",
    ".py.txt": "rename it to end in .py",
    **dict.fromkeys(
        (".pt", ".pth", ".onnx", ".h5", ".keras", ".pkl", ".npy", ".npz"),
        "weights cannot play alone, so write a bot file that loads them",
    ),
    **_TO_BUILD,
}


@dataclass(frozen=True)
class FoundBot:
    label: str
    spec: str
    recipe: Recipe
    description: str
    """All that decides its play, as far as can be seen before it runs."""
    identity: str
    """The same without its files, of which more may come to light."""


def names_bots(name: Name) -> bool:
    """Whether `name` can only be meant as a path."""
    return is_python(name.name) or os.path.isdir(name.path) or bool({"/", os.sep} & {*name.name})  # noqa: PTH112


def check_bot_path(name: Name) -> None:
    path = name.path
    if not os.path.exists(path):  # noqa: PTH110 - never raises
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise InputError(f"cannot find {name.name}: {path.parent.absolute()} is not a folder")
        nearby = os.listdir(path.parent)  # noqa: PTH208
        raise unknown("bot file or folder", path.name, nearby, f"in {path.parent.absolute()}")
    if name.options:
        raise InputError(f"a bot takes no options, but {name.name} was given {min(name.options)}")


def find_bots(name: Name, game: Game) -> list[FoundBot]:
    """The bot in a file, or those in a folder."""
    check_bot_path(name)
    path = name.path
    if not path.is_dir():
        if not is_python(path.name):
            raise InputError(f"{name.name} is not a .py file; {remedy_for(name.name)}")
        return [_python_bot(path, name.first, game)]
    paths = bots_in(path, lambda file: _adapter(file, None, game) is not None)
    if not paths:
        raise InputError(f"{name.name} holds no bots: no .py file, and no folder with a bot.py")
    return [_python_bot(each, name.first, game) for each in paths]


def remedy_for(file: str) -> str:
    """What to do with a file that is no bot as it is."""
    remedy = next((text for end, text in _REMEDIES.items() if file.lower().endswith(end)), None)
    if file.lower().endswith(".zip"):
        return f"{remedy}; if it is a saved model, `arena list agents` shows what can load one"
    return remedy or f"run a program with exe:{file}"


def _python_bot(path: Path, function: str | None, game: Game) -> FoundBot:
    main = main_file(path) or path
    owns_folder = main != path
    label = Path(os.path.abspath(path)).name if owns_folder else path.stem  # noqa: PTH100
    spec = f"{path}:{function}" if function else str(path)
    try:
        read_source(main)
        files = bundle(main, script_files(main, owns_folder))
    except InputError as error:
        detail = str(error).replace(f"{main.parent}{os.sep}", "")
        return FoundBot(label, spec, BrokenRecipe("error", detail), "unreadable", "unreadable")
    adapter = _adapter(main, function, game)
    description = f"{files.digest} {function} {adapter}"
    identity = f"{main.name} {function} {adapter} {adapter and _adapter_digest(adapter)}"
    return FoundBot(label, spec, BotRecipe(function, adapter, files=files), description, identity)


def _adapter_digest(adapter: str) -> str:
    try:
        module = importlib.util.find_spec(adapter.partition(":")[0])
    except (ImportError, ValueError):
        return ""  # The bot's process will say so.
    file = Path(module.origin) if module and module.has_location and module.origin else None
    return bundle(file).digest if file and file.is_file() else ""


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
    local = {word: path for word, path in named.items() if _is_local(path, folder)}
    command = [f"./{local[w].relative_to(folder).as_posix()}" if w in local else w for w in words]
    found = program_files(words, folder) - {Path(sys.executable)}
    near = sorted(path for path in found if _is_local(path, folder))
    paths = list(dict.fromkeys([*local.values(), *near]))
    files = bundle(paths[0], paths, root=folder) if paths else None
    distant = [bundle(path).digest for word, path in named.items() if word not in local]
    description = shlex.join([*command, files.digest if files else "", *distant])
    recipe = ProgramRecipe(tuple(command), folder, tuple(sorted(found - {*paths})), files=files)
    return FoundBot(text, text, recipe, description, shlex.join(command))


def _is_local(path: Path, folder: Path) -> bool:
    """An interpreter is no part of the bot, even if it is installed below this folder."""
    return path.is_relative_to(folder) and not path.is_relative_to(Path(sys.prefix, "bin"))


def _split(command: str) -> list[str]:
    if not command.strip():
        raise InputError('exe: needs a command, as in "exe:node bot.js"')
    try:
        return split_command(command)
    except ValueError as error:
        raise InputError(f"cannot read the command '{command}': {error}") from error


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
        if path not in subfolders and path.name.lower().endswith((*_UNREADY, *_TO_BUILD)):
            notice(f"Left out {path}: {remedy_for(path.name)}.")
    # A file that nothing imports is somebody's entry, even if it turns out to be broken.
    return sorted([*own_folders, *(f for f in files if f not in helpers or _has_entry_point(f))])


def _why_no_bot(folder: Path) -> str | None:
    """What is wrong with a folder that seems to be somebody's entry. None for one of data."""
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*"))
    if nested := next((path for path in inside if path.name in MAIN_FILES), None):
        return f"{nested} must be directly in it"  # An unpacked archive often adds a level.
    if any(path.name.lower().endswith((".py", *_UNREADY)) for path in inside):
        return f"it has no {' or '.join(MAIN_FILES)}"
    if source := next((path for path in inside if path.suffix.lower() in _TO_BUILD), None):
        return f"{source} is not Python; {remedy_for(source.name)}"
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
