"""From a source file or an archive to something that runs. The results are cached by content."""

import hashlib
import os
import re
import shlex
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from arena.bots.outside import Process
from arena.engine.agent import Forfeit
from arena.engine.chance import text_key
from arena.errors import ArenaError, InputError, describe
from arena.files import cache_folder, hash_file
from arena.loading.sources import Bundle
from arena.terminal import shell_words

ARCHIVES = (".tar.gz", ".tgz", ".tar")
MAX_UNPACKED_BYTES, MAX_UNPACKED_FILES = 2**31, 100_000
_BUILD_SECONDS = 300
_PROGRAM = "bot.exe" if sys.platform == "win32" else "bot"
_CPP = "g++ -std=c++20 -O2 -pthread -o {program} {source}"
_COMPILERS = {
    ".c": "gcc -O2 -o {program} {source} -lm",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), _CPP),
    ".rs": "rustc --edition 2021 -O --crate-name bot -o {program} {source}",
    ".go": "go build -o {program} {source}",
    ".java": "javac -encoding UTF-8 -sourcepath . -d classes {source}",
}
_INTERPRETERS = {
    ".py": [sys.executable, "-u", "-B"],
    ".js": ["node"],
    ".mjs": ["node"],
    ".jar": ["java", "-jar"],
    ".sh": ["sh"],
}
SOURCES = (*_COMPILERS, *_INTERPRETERS)
_JAVA_MAIN = b"([Ljava/lang/String;)V"
_PLAIN_WORD = re.compile(r"[\w@+=:,./\\-]+", re.ASCII)


def command_for(files: Bundle) -> list[str]:
    """What runs the main file, built first if need be. Raises `Forfeit` if it will not build."""
    suffix = files.main.suffix.lower()
    if suffix in _INTERPRETERS:
        program, *options = _INTERPRETERS[suffix]
        return [_installed(program, files.main), *options, str(files.main)]
    if suffix not in _COMPILERS:
        return [str(files.main)]
    # From copies, so that a file which is no part of its hash cannot be part of the program.
    contents = {name: (files.root / name).read_bytes() for name in files.names}
    hashes = [f"{name} {hashlib.sha256(data).hexdigest()}" for name, data in contents.items()]
    built = _cached(text_key(_COMPILERS[suffix], *hashes), lambda to: _compile(contents, to))
    if suffix == ".java":
        return [_installed("java", files.main), "-cp", str(built / "classes"), _main_class(built)]
    return [str(built / _PROGRAM)]


def _compile(contents: dict[str, bytes], folder: Path) -> None:
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.removeprefix(b"\xef\xbb\xbf"))  # javac refuses a BOM.
    source = Path(next(iter(contents)))
    public = re.search(
        rb"^public (?:final )?class (\w+)", contents[source.as_posix()], re.MULTILINE
    )
    if public and source.suffix == ".java":  # javac wants the file named after that class.
        source = (folder / source).replace(folder / f"{public[1].decode()}.java")
    program, *options = _COMPILERS[source.suffix.lower()].split()
    words = [each.format(program=_PROGRAM, source=f"./{source.name}") for each in options]
    with Process([_installed(program, source), *words], folder) as compiler:
        try:
            failed = compiler.wait(_BUILD_SECONDS)
        except (TimeoutError, OverflowError) as error:
            raise Forfeit("error", f"{program} was stopped: {error}") from error
    if failed:
        said = (compiler.output + compiler.errors).strip()
        first = next((line for line in said.splitlines() if "error" in line), said[-200:])
        raise Forfeit("error", f"{said[:3000]}\n{program} failed: {first.strip()[:300]}")


def _main_class(built: Path) -> str:
    classes = built / "classes"
    for file in sorted(classes.rglob("*.class"), key=lambda each: (len(each.name), each)):
        if b"\x00\x04main" in (code := file.read_bytes()) and _JAVA_MAIN in code:
            return ".".join(file.relative_to(classes).with_suffix("").parts)
    raise Forfeit("error", "none of its classes has a method main(String[])")


def _installed(program: str, source: Path) -> str:
    """A missing tool is no fault of the entrant's."""
    if (found := shutil.which(program)) is None:
        raise InputError(f"{source.name} needs {program}, which is not installed")
    return found


def unpacked(archive: Path) -> Path:
    """The folder of its contents. Raises `Forfeit` for a damaged, unsafe or oversized archive."""

    def unpack(folder: Path) -> None:
        try:
            with tarfile.open(archive) as tar:
                size = 0
                for count, member in enumerate(tar, 1):
                    size += member.size
                    if size > MAX_UNPACKED_BYTES or count > MAX_UNPACKED_FILES:
                        limits = f"{MAX_UNPACKED_BYTES // 2**30} GB or {MAX_UNPACKED_FILES:,} files"
                        raise Forfeit("error", f"{archive.name} holds more than {limits}")
                tar.extractall(folder, filter="data")
        except (tarfile.TarError, EOFError) as error:
            raise Forfeit("error", f"cannot unpack {archive.name}: {describe(error)}") from error

    return _cached(text_key(hash_file(archive).hex()), unpack)


def command_line(words: Sequence[str], folder: Path, runs_in: Path, name: str) -> str:
    """What to give a judge that works in `runs_in`, for a command that needs `folder`.

    Judges split a command at spaces and know no quotes, so all but a plain one gets a script.
    """
    if all(map(_PLAIN_WORD.fullmatch, words)) and folder.samefile(runs_in):
        return " ".join(words)
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:40]
    if sys.platform == "win32":
        lines = "chcp 65001 >nul", f"cd /d {shell_words(str(folder))}", shell_words(*words)
        name, text = f"{name}.cmd", "".join(f"@{each.replace('%', '%%')}\r\n" for each in lines)
    else:
        text = f"#!/bin/sh\ncd {shlex.quote(str(folder))} && exec {shlex.join(words)}\n"

    def write(into: Path) -> None:
        (into / name).write_bytes(os.fsencode(text))
        (into / name).chmod(0o755)

    script = str(_cached(text_key(name, text), write) / name)
    if re.search(r"""[\s"']""", script):
        raise InputError(f"a judge cannot run {script}; set ARENA_CACHE to a path with no spaces")
    return script


def _cached(key: int, make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled. It appears whole, so workers can race to make it."""
    folder = cache_folder("programs") / f"{key:016x}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (partial := Path(scratch, "partial")).mkdir()
            make(partial)
            partial.rename(folder)
    except OSError as error:
        if not folder.is_dir():
            raise ArenaError(f"cannot write {folder}: {error.strerror}") from error
    return folder
