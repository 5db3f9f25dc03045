"""Tells code, archives and clutter apart, by their names."""

import re
from collections.abc import Iterable
from pathlib import Path

from arena.loading.archives import Member
from arena.loading.entries import PROGRAM_SOURCES

NOTEBOOK = ".ipynb"
SOURCES = (".py", *PROGRAM_SOURCES)
# Canvas may put its -1 between .tar and .gz.
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar(-\d+)*\.(gz|bz2|xz)|rar|7z)$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"__MACOSX|__pycache__|\._.*|Thumbs\.db|desktop\.ini|site-packages"
    r"|\.(DS_Store|git.*|hg|svn|idea|vs|vscode|v?env|ipynb_checkpoints|\w+_cache|gradle|collect)"
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_ENVIRONMENT_PARTS = ("bin", "etc", "include", "lib", "lib64", "scripts", "share")


def is_archive(name: str) -> bool:
    return _ARCHIVE.search(name) is not None


def archive_stem(name: str) -> str:
    return _ARCHIVE.sub("", name)


def is_code(name: str) -> bool:
    return name.lower().endswith((*SOURCES, NOTEBOOK, ".py.txt"))


def is_unwanted(name: str) -> bool:
    """Whether an editor or a tool left it. Logs and caches stay, since a bot may read them."""
    return _CLUTTER.fullmatch(name) is not None


def without_clutter(members: Iterable[Member]) -> list[Member]:
    """A path that escapes is kept, to be refused."""
    members = list(members)
    unwanted: set[tuple[str, ...]] = set()
    for parts in (member.path.parts for member in members):
        for depth, part in enumerate(parts):
            if part in _ENVIRONMENT_MARKS:  # The bot may be in the same folder.
                names = (part, *_ENVIRONMENT_PARTS)
                unwanted |= {(*parts[:depth], each) for each in (*names, *map(str.title, names))}
            elif part == "CACHEDIR.TAG" and parts[depth - 1 : depth] == ("target",):  # Cargo's.
                unwanted.add(parts[:depth])

    def is_clutter(parts: tuple[str, ...]) -> bool:
        return any(is_unwanted(part) or parts[:n] in unwanted for n, part in enumerate(parts, 1))

    return [member for member in members if member.escapes or not is_clutter(member.path.parts)]


def files_in(folder: Path) -> list[Path]:
    """Those that the entrant wrote: not hidden ones, nor installed packages."""

    def is_own(name: str) -> bool:
        return not (name.startswith(".") or name == "node_modules" or is_unwanted(name))

    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if all(map(is_own, path.relative_to(folder).parts)))
