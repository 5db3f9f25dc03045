"""From a path or an `exe:` command to the bots that it stands for."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError, unknown
from arena.plugins.registry import registry
from arena.project.bundles import bundle
from arena.project.data_files import data_files, is_clutter
from arena.project.imports import local_imports, read_source
from arena.project.names import Name
from arena.roster.bot_folders import bots_in, is_python, main_file
from arena.roster.recipes import BotRecipe, BrokenRecipe, ProgramRecipe, Recipe

_QUOTED_PATH = re.compile(rb"""["']((?:\./)?\w[\w\-./]{0,200})["']""")
_LARGEST_SCRIPT = 2**20


@dataclass(frozen=True)
class Bot:
    label: str
    spec: str
    recipe: Recipe
    identity: str


def names_bots(name: Name) -> bool:
    """Whether `name` can only be meant as a path."""
    return is_python(name.name) or os.path.isdir(name.path) or bool({"/", os.sep} & {*name.name})  # noqa: PTH112


def find_bots(name: Name, game: Game) -> list[Bot]:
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


def _python_bot(path: Path, function: str | None, game: Game) -> Bot:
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
        return Bot(label, spec, BrokenRecipe("error", detail), "unreadable")
    recipe = BotRecipe(function, _adapter(main, function, game), files=files)
    return Bot(label, spec, recipe, f"{files.digest} {function} {recipe.adapter}")


def _adapter(file: Path, function: str | None, game: Game) -> str | None:
    try:
        source = read_source(file)
    except InputError:
        return None
    offers: list[str] = registry().ask(
        "arena_adapt_bot", source=source, function=function, game=game.name, options=game.options
    )
    if len(offers) > 1:
        raise InputError(f"{file} is claimed by both {' and '.join(offers)}; uninstall one")
    return offers[0] if offers else None


def find_program(text: str, name: Name) -> Bot:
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
    return Bot(text, text, ProgramRecipe(tuple(command), folder, files=files), identity)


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
