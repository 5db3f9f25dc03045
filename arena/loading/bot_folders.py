"""Which of the things in a folder are entries, and what to say of those that are left out."""

import ast
import os
from collections.abc import Callable, Collection
from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError
from arena.loading.building import ARCHIVES, SOURCES
from arena.loading.entries import (
    MAIN_FILES,
    PROGRAM_SOURCES,
    SETTINGS_FILE,
    absolute,
    entry_files,
    entry_in,
    has_entry,
    starts_program,
)
from arena.loading.games import game_files
from arena.loading.source_files import looks_like_program
from arena.loading.sources import local_imports, syntax_tree
from arena.terminal import notice

_UNREADY = (".ipynb", ".py.txt", ".zip", ".7z", ".rar", *ARCHIVES)
_REMEDIES = {
    **dict.fromkeys(_UNREADY, "unpack it, and enter the file or folder that it holds"),
    ".ipynb": "export the notebook's code as a .py file",
    ".py.txt": "rename it to end in .py",
    **dict.fromkeys(
        (".pt", ".pth", ".onnx", ".h5", ".keras", ".pkl", ".npy", ".npz"),
        "weights cannot play alone, so write a bot file that loads them",
    ),
}


def runs_own_bots(game: Game) -> bool:
    return game.rules.launch is not None or game.rules._judged is not None


def is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def can_enter(file: Path, game: Game) -> bool:
    name = file.name.lower()
    if game.rules._judged:
        # Windows calls every file executable, and so do some drives.
        binary = file.suffix in ("", ".exe", ".out", ".bin") and os.access(file, os.X_OK)
        return binary or name.endswith(SOURCES)
    return name.endswith((".py", *(ARCHIVES if game.rules.launch else PROGRAM_SOURCES)))


def remedy_for(file: str) -> str:
    """What to do with a file that is no bot as it is."""
    remedy = next((text for end, text in _REMEDIES.items() if file.lower().endswith(end)), None)
    if file.lower().endswith(".zip"):
        return f"{remedy}; if it is a saved model, `arena list agents` shows what can load one"
    return remedy or f"run a program with exe:{file}"


def bots_in(
    folder: Path, game: Game, is_adapted: Callable[[Path], bool], passed_over: Collection[Path]
) -> list[Path]:
    """Bot files and bots' folders. A folder that holds only a `bot.py` is itself that bot."""
    try:
        inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
    if (folder / SETTINGS_FILE) in inside:
        return [folder]
    inside = [path for path in inside if path.resolve() not in passed_over]
    if runs_own_bots(game):
        entry = entry_in(folder, game)
        whole = entry and not (game.rules._judged and _has_rivals(absolute(entry.main)))
        return [folder] if whole else _foreign_bots(inside, game)
    return _native_bots(folder, inside, game, is_adapted)


def _native_bots(
    folder: Path, inside: list[Path], game: Game, is_adapted: Callable[[Path], bool]
) -> list[Path]:
    files = [path for path in inside if is_python(path.name) and not path.is_dir()]
    programs = list(filter(starts_program, inside))
    helpers = {helper for file in files for helper in local_imports(file)}
    packages = {folder / helper.relative_to(folder).parts[0] for helper in helpers}
    subfolders = [path for path in inside if path.is_dir() and path not in packages]
    own_folders = [path for path in subfolders if has_entry(path, game)]

    if (entry := entry_in(folder, game)) and not own_folders:
        rivals = [file for file in files if file not in helpers and file.name not in MAIN_FILES]
        rivals = [file for file in rivals if has_entry_point(file) or is_adapted(file)]
        if not rivals and (is_python(entry.main.name) or programs == [entry.main]):
            return [folder]
    for path in subfolders:
        if path not in own_folders and (reason := why_no_bot(path)):
            notice(f"Left out {path}: {reason}.")
    used = set().union(*(entry_files(absolute(file), None) for file in (*files, *programs)))
    for path in inside:
        if path not in subfolders and path.name.lower().endswith(_UNREADY):
            notice(f"Left out {path}: {remedy_for(path.name)}.")
        elif path.suffix.lower() in PROGRAM_SOURCES and absolute(path) not in used:
            notice(f"Left out {path}: it has no main function.")
    # A file that nothing imports is somebody's entry, even if it turns out to be broken.
    files = [file for file in files if file not in helpers or has_entry_point(file)]
    return sorted([*own_folders, *files, *programs])


def _foreign_bots(inside: list[Path], game: Game) -> list[Path]:
    """Nothing is known of their format, so every file is one unless another uses it."""
    files = {absolute(path) for path in inside if path.is_file() and can_enter(path, game)}
    files -= game_files(game)
    users = {used: file for file in sorted(files) for used in entry_files(file, None) - {file}}
    entries = []
    for path in inside:
        if (place := absolute(path)) in files and place in users:
            notice(f"Left out {path}, which {users[place].name} uses; name it to enter it too.")
        elif place in files or (path.is_dir() and has_entry(path, game)):
            entries.append(path)
        elif path.is_dir() and not any(used.is_relative_to(place) for used in users):
            notice(f"Left out {path}: it has no main file, such as main.py.")
    return entries


def _has_rivals(main: Path) -> bool:
    """Whether its folder holds other bots in its language, as `bot.cpp` beside `v2.cpp`."""
    others = set(main.parent.glob(f"[!._]*{main.suffix}")) - entry_files(main, None)
    return any(map(looks_like_program, others))


def why_no_bot(folder: Path) -> str | None:
    """What is wrong with a folder that seems to be somebody's entry. None for one of data."""
    inside = sorted(path.relative_to(folder) for path in folder.rglob("*"))
    if nested := next((path for path in inside if path.name in MAIN_FILES), None):
        return f"{nested} must be directly in it"  # An unpacked archive often adds a level.
    if any(path.name.lower().endswith((".py", *_UNREADY)) for path in inside):
        return f"it has no {' or '.join(MAIN_FILES)}"
    if any(path.suffix.lower() in PROGRAM_SOURCES for path in inside):
        return f"it has no main program named bot, main or player, and no {SETTINGS_FILE}"
    return None


def has_entry_point(file: Path) -> bool:
    return defines_choose(file) or defines_agent(file)


def defines_choose(file: Path) -> bool:
    return any(map(is_choose, syntax_tree(file).body))


def defines_agent(file: Path) -> bool:
    return any(map(is_agent_class, syntax_tree(file).body))


def is_learner(file: Path) -> bool:
    """Whether all that it has to play is the agent of a trainer, which needs a model."""
    body = syntax_tree(file).body
    members = (each for node in body if isinstance(node, ast.ClassDef) for each in node.body)
    names = (name for each in members if isinstance(each, ast.Assign) for name in each.targets)
    return "agent_class" in map(ast.unparse, names) and not any(map(is_choose, body))


def is_choose(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(name="choose", args=ast.arguments(args=[_])):
            return True
        case ast.FunctionDef(name="choose", args=ast.arguments(args=[ast.arg(arg="turn"), *_])):
            return True  # The rest are its options.
    return False


def is_agent_class(statement: ast.stmt) -> bool:
    match statement:
        case ast.ClassDef(bases=bases) if {"Agent", "arena.Agent"} & {*map(ast.unparse, bases)}:
            return any(getattr(each, "name", "") == "act" for each in statement.body)
    return False
