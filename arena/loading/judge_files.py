"""The files that make up an outside judge. Its folder may also hold the bots, and its logs."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from arena.loading.bot_files import is_clutter, is_data, named_folder, resolved
from arena.loading.source_files import reachable
from arena.loading.sources import local_imports

# An interpreter is no part of it, and may be upgraded.
_INTERPRETER = re.compile(
    r"(py|python|pypy|uv|java|node|deno|bun|(ba|da|z)?sh|ruby|perl|php|dotnet|mono|env|docker|cmd)"
    r"[\d.]*w?(\.exe)?",
    re.IGNORECASE,
)
_OUTPUT_FLAG = re.compile(
    r"--?(l|o|D?(.*[-_.])?(log|out(put)?|replay|result|save|dump|record|trace)s?"
    r"([-_.]?(file|dir|path|folder|to))?)",
    re.IGNORECASE,
)
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".rb", ".bat", ".cmd")
_BINARIES = (".jar", ".exe", ".dll", ".so")
_WORD = re.compile(r"[\w./\\-]{1,200}")
_QUOTED = re.compile(r"""["']([\w./\\ -]{1,200})(?=["'])""")
_CLASS_NAME = re.compile(rb"(?=\x01\x00(.)([\w/$]+))", re.DOTALL)  # In a constant pool.


def judge_files(command: Sequence[str], folder: Path) -> set[Path]:
    """What its command names, other than as an output, and the code that its scripts name."""
    words = list(_inputs(command))
    found = _code_named(words, [folder])
    for path in (resolved(folder, word.removesuffix("*")) for word in words):
        if not os.path.isdir(path):  # noqa: PTH112 - never raises
            found.add(path)
        elif not folder.is_relative_to(path):
            found.update(named_folder(path))

    def is_part(path: Path) -> bool:
        inside = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
        clutter = any(map(is_clutter, inside))
        return is_data(path) and not clutter and not _INTERPRETER.fullmatch(path.name)

    return reachable(filter(is_part, found), lambda file: filter(is_part, _used_by(file, folder)))


def _inputs(command: Sequence[str]) -> Iterator[str]:
    """Its words, and the parts of those like `--map=a.txt`, `a.jar:b.jar` or a shell's command."""
    yield command[0]
    for before, word in itertools.pairwise(command):
        flag, _, value = word.partition("=")
        if value and _OUTPUT_FLAG.fullmatch(flag):
            continue
        if word.startswith("-") or not _OUTPUT_FLAG.fullmatch(before):
            yield from filter(None, {word, *(value or word).split(os.pathsep)})
        if before == "-m":
            yield from (word.replace(".", "/") + end for end in ("", ".py"))
        elif before == "-c":
            yield from _inputs(re.sub(r"\d?>+&?\s*\S+", "", word).split() or [word])


def _used_by(file: Path, folder: Path) -> set[Path]:
    """A script's data files cannot be told from its logs, so only code counts."""
    with file.open("rb") as opened:
        if file.suffix not in _SCRIPTS and opened.read(2) != b"#!":
            return set()
    text = file.read_text(errors="replace")
    words = {*_WORD.findall(text), *_QUOTED.findall(text)}
    helpers = local_imports(file) if file.suffix == ".py" else set()
    words |= {f"{word}.js" for word in words if file.suffix == ".js" and word.startswith(".")}
    words |= {"./" + word.partition("/")[2] for word in words}  # As in "$HERE/referee.jar".
    return helpers | _code_named(words, {folder, file.parent})


def _code_named(names: Collection[str], places: Collection[Path]) -> set[Path]:
    paths = [(name, resolved(place, name)) for place in places for name in names]
    found = {path for name, path in paths if _is_code(name, path)}
    if any(Path(name).stem.lower() == "java" for name in names):
        stems = [name.replace(".", "/") for name in names if name.replace(".", "").isidentifier()]
        for root in {*places, *(path for _, path in paths if os.path.isdir(path))}:  # noqa: PTH112
            found |= _classes(root, stems)
    return found


def _is_code(name: str, path: Path) -> bool:
    """A bare word, such as a variable `player`, does not run the program of that name."""
    runs = "/" in name and not path.suffix and os.access(path, os.X_OK)
    return (path.suffix in (*_SCRIPTS, *_BINARIES) or runs) and is_data(path)


def _classes(root: Path, names: Iterable[str]) -> set[Path]:
    """Those Java classes and all that they refer to, since a bot's may lie beside them."""

    def files(stems: Iterable[str]) -> Iterator[Path]:
        return filter(is_data, (root / f"{stem}.class" for stem in stems))

    def referred_to(file: Path) -> Iterator[Path]:
        found = _CLASS_NAME.findall(file.read_bytes())
        return files(name[: ord(length)].decode().lstrip("/") for length, name in found)

    return reachable(files(names), referred_to)
