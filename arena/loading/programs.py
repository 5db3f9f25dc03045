"""From an `exe:` command to a bot."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from arena.errors import InputError
from arena.loading.bot_files import program_files
from arena.loading.bots import FoundBot
from arena.loading.names import Name
from arena.loading.recipes import ProgramRecipe
from arena.loading.sources import bundle
from arena.terminal import split_command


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
