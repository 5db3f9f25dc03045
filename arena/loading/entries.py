"""What in a folder plays: by convention, or as its `bot.toml` says."""

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from arena.engine.agent import Forfeit
from arena.engine.game import Game
from arena.errors import InputError
from arena.loading.bot_files import named_folder, script_files
from arena.loading.flags import Strict, check
from arena.loading.source_files import looks_like_program, source_files
from arena.loading.toml import read_toml
from arena.terminal import split_command

SETTINGS_FILE = "bot.toml"
MAIN_FILES = ("bot.py", "main.py")
MAIN_STEMS = ("bot", "main", "player")
_SCRIPTS = (".js", ".mjs")
PROGRAM_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".java", ".rs", ".go", *_SCRIPTS)
_FOR_A_JUDGE = (".py", ".sh", ".jar", *_SCRIPTS)
_READS_INPUT = re.compile(rb"\bstdin\b|\breadline\b|readFileSync\(0")


class _Settings(Strict):
    main: str | None = None
    function: str | None = None
    build: str | None = None
    run: str | None = None


@dataclass(frozen=True)
class Entry:
    main: Path
    """The file that plays; or the `bot.toml`, if that has a command to run."""
    folder: Path | None = None
    """Its own, if it has one."""
    function: str | None = None
    build: str | None = None
    run: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        if self.folder:
            return absolute(self.folder).name
        return self.main.stem.removesuffix(".tar")


def main_file(folder: Path) -> Path | None:
    """A Python bot's, by convention."""
    try:
        return next((folder / name for name in MAIN_FILES if (folder / name).is_file()), None)
    except OSError:
        return None


def main_of_archive(archive: Path, unpacked: Path) -> Path:
    if main := main_file(unpacked):
        return main
    nested = [path.relative_to(unpacked) for name in MAIN_FILES for path in unpacked.rglob(name)]
    found = f"; {nested[0].as_posix()} is too deep" if nested else ""
    raise Forfeit("error", f"{archive.name} has no main.py at its top level{found}")


def starts_program(file: Path) -> bool:
    """Whether it is a source file, not in Python, with a main function or the like."""
    suffix = file.suffix.lower()
    if not (suffix in PROGRAM_SOURCES and looks_like_program(file)):
        return False
    return suffix not in _SCRIPTS or _READS_INPUT.search(file.read_bytes()) is not None


def entry_files(main: Path, folder: Path | None) -> set[Path]:
    """What `main` uses, and all that is in its own `folder`, if it has one."""
    if main.suffix.lower() == ".py":
        used = script_files(main, owns_folder=False)
    else:
        used = source_files(main) if main.suffix.lower() in (*PROGRAM_SOURCES, ".sh") else {main}
    return used.union(named_folder(folder) if folder else ())


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - without `..`, but with its links


def has_entry(folder: Path, game: Game | None) -> bool:
    try:
        return entry_in(folder, game) is not None
    except InputError:
        return True  # A broken one, which must not vanish from the table.


def entry_in(folder: Path, game: Game | None) -> Entry | None:
    """Raises `InputError` for a `bot.toml` that cannot be followed."""
    path = folder / SETTINGS_FILE
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        main = _conventional_main(folder, game)
        return Entry(main, folder) if main else None
    settings = check(_Settings, read_toml(path), f"in {path}")
    if settings.run:
        try:
            return Entry(path, folder, None, settings.build, tuple(split_command(settings.run)))
        except ValueError as error:
            raise InputError(f"cannot read run in {path}: {error}") from error
    if settings.build:
        raise InputError(f"{path} has a build command, so it needs one to run too")
    main = _named_file(folder, settings.main) if settings.main else _conventional_main(folder, game)
    if not (main and os.path.isfile(main) and main.resolve().is_relative_to(folder.resolve())):  # noqa: PTH113
        raise InputError(f"main in {path} must name a file in that folder")
    return Entry(main, folder, settings.function)


def lone_entry(folder: Path) -> Entry | None:
    """The only source that could play, as when a teacher adds one to a collected folder."""
    files = (file for file in folder.glob("[!.]*") if file.is_file())
    found = [file for file in files if file.suffix.lower() == ".py" or starts_program(file)]
    return Entry(found[0], folder) if len(found) == 1 else None


def _named_file(folder: Path, typed: str) -> Path | None:
    """An archive from macOS may spell an accent otherwise than the text that names the file."""
    name = typed.replace("\\", "/")
    spellings = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
    return next(filter(os.path.isfile, (folder / each for each in spellings)), None)


def _conventional_main(folder: Path, game: Game | None) -> Path | None:
    if (main := main_file(folder)) or (game and game.rules.launch):
        return main
    try:
        named = sorted(file for file in folder.iterdir() if file.stem.lower() in MAIN_STEMS)
    except OSError:
        return None
    suffixes = _FOR_A_JUDGE if game and game.rules._judged else _SCRIPTS
    return next((file for file in named if file.suffix in suffixes or starts_program(file)), None)
