"""Entrants of a game that runs them in its own way: by its `launch`, or by an outside judge."""

import os
from dataclasses import dataclass
from pathlib import Path

from arena.bots.agents import ProgramBot
from arena.bots.judging import CommandAgent
from arena.engine.agent import Agent, Forfeit, Limits
from arena.engine.game import Game
from arena.errors import InputError
from arena.loading.bot_files import script_files
from arena.loading.bots import MAIN_FILES, FoundBot, check_bot_path, main_file, remedy_for
from arena.loading.building import ARCHIVES, SOURCES, command_for, command_line, unpacked
from arena.loading.games import game_files
from arena.loading.names import Name
from arena.loading.recipes import Recipe, UnobservedRecipe
from arena.loading.source_files import looks_like_program, source_files
from arena.loading.sources import bundle
from arena.terminal import notice

_MAIN_STEMS = ("bot", "main", "player")


def runs_own_bots(game: Game) -> bool:
    return game.rules.launch is not None or game.rules.judged is not None


@dataclass(frozen=True)
class GameAgentRecipe(Recipe):
    """One of the game's own agents."""

    name: str
    in_process = False

    def build(self, game: Game, limits: Limits) -> Agent:
        return ProgramBot(game, limits, game.rules.agents[self.name], None, self.name)


@dataclass(frozen=True)
class EntryRecipe(UnobservedRecipe):
    """A file, which is the first of `files`."""

    function: str | None
    owns_folder: bool

    def build(self, game: Game, limits: Limits) -> Agent:
        assert self.files is not None
        main, name = self.files.main, self.files.main.name
        if judged := game.rules.judged:
            words = command_for(self.files)
            return CommandAgent(game, command_line(words, main.parent, judged.folder, main.stem))
        assert game.rules.launch is not None
        if name.lower().endswith(ARCHIVES):
            main = _main_in_archive(main)
        command = game.rules.launch(main, self.function)
        return ProgramBot(game, limits, command, main.parent, str(self.files.main))

    def files_now(self) -> set[Path]:
        assert self.files is not None
        return _files_of(self.files.main, self.owns_folder)


def _main_in_archive(archive: Path) -> Path:
    folder = unpacked(archive)
    if main := main_file(folder):
        return main
    nested = [path.relative_to(folder) for name in MAIN_FILES for path in folder.rglob(name)]
    found = f"; {nested[0].as_posix()} is too deep" if nested else ""
    raise Forfeit("error", f"{archive.name} has no main.py at its top level{found}")


def find_entries(name: Name, game: Game) -> list[FoundBot]:
    """The entry in a file or a folder, or those in a folder that has no main file of its own."""
    check_bot_path(name)
    if name.first and game.rules.judged:
        raise InputError(f"a judge runs {name.name} whole, so it takes no ':{name.first}'")
    path = name.path
    if not path.is_dir():
        if not _is_entry(path, game):
            raise InputError(f"{name.name} cannot play {game.name}; {remedy_for(name.name)}")
        return [_entry(path, path, name.first)]
    if (main := _main_of(path, game)) and not (game.rules.judged and _has_rivals(main)):
        return [_entry(path, main, name.first)]
    if not (entries := _entries_in(path, game)):
        raise InputError(f"{name.name} holds no bots")
    return [_entry(each, main, name.first) for each, main in entries.items()]


def _has_rivals(main: Path) -> bool:
    """Whether its folder holds other bots in its language, as `bot.cpp` beside `v2.cpp`."""
    main = _absolute(main)
    others = set(main.parent.glob(f"[!._]*{main.suffix}")) - _files_of(main, False)
    return any(map(looks_like_program, others))


def _entries_in(folder: Path, game: Game) -> dict[Path, Path]:
    """Each entry's main file."""
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    judges = game_files(game)
    files = [path for path in inside if path.is_file() and _is_entry(path, game)]
    files = [path for path in files if _absolute(path) not in judges]
    users = {
        used: file
        for file in files
        for used in _files_of(_absolute(file), False) - {_absolute(file)}
    }
    entries = {}
    for path in inside:
        if path in files and (user := users.get(_absolute(path))):
            notice(f"Left out {path}, which {user.name} uses; name it to enter it too.")
        elif main := path if path in files else path.is_dir() and _main_of(path, game):
            entries[path] = main
        elif path.is_dir() and not any(used.is_relative_to(_absolute(path)) for used in users):
            notice(f"Left out {path}: it has no main file, such as main.py.")
    return entries


def _is_entry(file: Path, game: Game) -> bool:
    name = file.name.lower()
    if game.rules.judged is None:
        return name.endswith((".py", *ARCHIVES))
    # Windows calls every file executable, and so do some drives.
    return name.endswith(SOURCES) or (
        file.suffix in ("", ".exe", ".out", ".bin") and os.access(file, os.X_OK)
    )


def _main_of(folder: Path, game: Game) -> Path | None:
    if game.rules.judged is None:
        return main_file(folder)
    sources = (path for path in sorted(folder.iterdir()) if path.suffix.lower() in SOURCES)
    return next((path for path in sources if path.stem.lower() in _MAIN_STEMS), None)


def _files_of(main: Path, owns_folder: bool) -> set[Path]:
    if main.suffix == ".py":
        return script_files(main, owns_folder)
    used = source_files(main) if main.suffix.lower() in SOURCES else {main}
    return used | script_files(main, owns_folder) if owns_folder else used


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - without `..`, but with its links


def _entry(path: Path, main: Path, function: str | None) -> FoundBot:
    owns_folder = main != path
    label, main = (
        _absolute(path).name if owns_folder else path.stem.removesuffix(".tar"),
        _absolute(main),
    )
    used = _files_of(main, owns_folder)
    # A header may lie above the file that includes it.
    files = bundle(main, used, Path(os.path.commonpath([each.parent for each in used])))
    recipe, identity = EntryRecipe(function, owns_folder, files=files), f"{main.name} {function}"
    spec = f"{path}:{function}" if function else str(path)
    return FoundBot(label, spec, recipe, f"{files.digest} {function}", identity)
