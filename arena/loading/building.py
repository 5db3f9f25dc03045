"""From a source file or an archive to something that runs. The results are cached by content."""

import codecs
import contextlib
import functools
import hashlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from arena.bots.outside import Process
from arena.bots.sandbox.build import SandboxedBuild
from arena.engine.agent import Forfeit
from arena.engine.chance import text_key
from arena.errors import ArenaError, InputError
from arena.files import cache_folder, hash_file
from arena.loading.archives import Quota, Refused, archive_members, extract
from arena.loading.source_files import compiled_with, header_folders, other_units
from arena.loading.sources import Bundle
from arena.terminal import shell_words

ARCHIVES = (".tar.gz", ".tgz", ".tar")
_BUILD_SECONDS = 300
_PROGRAM = "bot.exe" if sys.platform == "win32" else "bot"
_CPP = "g++ -std=gnu++20 -O2 -pthread -o {program}"
_COMPILERS = {
    ".c": "gcc -O2 -o {program}",
    **dict.fromkeys((".cpp", ".cc", ".cxx"), _CPP),
    ".rs": "rustc --edition 2021 -O --crate-name bot -o {program}",
    ".go": "go build -o {program}",
    ".java": "javac -encoding UTF-8 -sourcepath . -d {classes}",
}
_INTERPRETERS = {
    ".py": [sys.executable, "-u", "-B"],
    ".js": ["node"],
    ".mjs": ["node"],
    ".jar": ["java", "-jar"],
    ".sh": ["sh"],
}
SOURCES = (*_COMPILERS, *_INTERPRETERS)
_JAVA_MAIN, _MAIN_CLASSES = b"([Ljava/lang/String;)V", ("Player", "Main", "Bot")
_UNDEFINED = re.compile(r"undefined (reference|symbol)", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[\w@+=:,./\\~-]+")


class MissingTool(InputError):
    """A compiler or an interpreter that this machine cannot run. It is no entrant's fault."""


def command_for(files: Bundle, sandbox: bool = False) -> list[str]:
    """What runs the main file, built first if need be. Raises `Forfeit` if it will not build."""
    suffix = files.main.suffix.lower()
    if suffix in _INTERPRETERS:
        program, *options = _INTERPRETERS[suffix]
        if program == "sh" and re.match(rb"#!.*\bbash\b", files.main.read_bytes()):
            program = "bash"
        return [_installed(program, files.main), *options, str(files.main)]
    if suffix not in _COMPILERS:
        return [str(files.main)]
    compiler = Path(_installed(_COMPILERS[suffix].split()[0], files.main)).resolve()
    how = f"{_COMPILERS[suffix]} {compiler} {compiler.stat().st_mtime_ns}"
    built = _built(files, how, functools.partial(_compile, sandbox=sandbox), sandbox)
    if suffix == ".java":
        main = _main_class(built, _java_name(files.main))
        return [_installed("java", files.main), "-cp", str(built / "classes"), main]
    return [str(built / _PROGRAM)]


def built_by(command: str, files: Bundle, sandbox: bool = False) -> Path:
    """A copy of `files` in which a shell has run `command`. Raises `Forfeit` if that fails."""

    def build(contents: dict[str, bytes], folder: Path) -> None:
        _write_copies(contents, folder)
        shell = ["cmd", "/c"] if sys.platform == "win32" else ["sh", "-c"]
        _run_build([*shell, command], "the build", folder, folder if sandbox else None)
        if not folder.is_dir():
            raise Forfeit("error", "the build removed its own folder")

    return _built(files, command, build, sandbox)


def _built(
    files: Bundle, how: str, build: Callable[[dict[str, bytes], Path], None], sandbox: bool
) -> Path:
    """From copies, so that a file which is no part of its hash cannot be part of the program."""
    contents = {files.names[0]: files.main.read_bytes()}
    for name in files.names[1:]:
        with contextlib.suppress(FileNotFoundError):  # A scratch file of its own, since removed.
            contents[name] = (files.root / name).read_bytes()
    hashes = [f"{name} {hashlib.sha256(data).hexdigest()}" for name, data in contents.items()]
    hashes += ["sandbox"] * sandbox  # A build outside it may have taken in a rival's files.
    return _cached(text_key(how, *hashes), lambda folder: build(contents, folder))


def _write_copies(contents: dict[str, bytes], folder: Path) -> None:
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.removeprefix(codecs.BOM_UTF8))  # javac refuses one.
        (folder / name).chmod(0o755)  # A script loses its mode in a zip.


def _compile(
    contents: dict[str, bytes], folder: Path, sandbox: bool, links_all: bool = False
) -> None:
    copies = folder / "source"
    _write_copies({name: _as_utf8(name, data) for name, data in contents.items()}, copies)
    source, *others = (copies / name for name in contents)
    if source.suffix == ".java":
        source = source.replace(source.with_name(_java_name(source)))
    program, *options = _COMPILERS[source.suffix.lower()].split()
    words = [each.format(program=folder / _PROGRAM, classes=folder / "classes") for each in options]
    # After the system's folders, so that no header of the entrant's hides a standard one.
    included = (each for each in header_folders(source, others) if each.is_relative_to(copies))
    words += [f"-idirafter{each}" for each in included]
    libraries = ["-lm"] * (program == "gcc")  # A linker wants them last.
    rest = other_units(source, others)
    units = [*compiled_with(source), *rest] if links_all else compiled_with(source)
    names = [f"./{os.path.relpath(each, source.parent)}" for each in units]
    command = [_installed(program, source), *words, *names, *libraries]
    try:
        _run_build(command, program, source.parent, folder if sandbox else None)
    except Forfeit as failure:
        if links_all or not (rest and _UNDEFINED.search(failure.detail)):
            raise
        # Not at first, since a folder may also hold drafts that define the same functions.
        _compile(contents, folder, sandbox, links_all=True)
    shutil.rmtree(copies, ignore_errors=True)


def _as_utf8(name: str, data: bytes) -> bytes:
    """javac refuses even a comment that an editor on Windows saved in its own code page."""
    if not name.endswith(".java"):
        return data
    try:
        data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").encode()
    return data


def _run_build(command: Sequence[str], name: str, folder: Path, confined_to: Path | None) -> None:
    try:
        builder = (
            SandboxedBuild(command, folder, confined_to)
            if confined_to
            else Process(command, folder)
        )
    except OSError as error:
        place = " in the sandbox" * bool(confined_to)
        raise MissingTool(f"cannot run {command[0]}{place}: {error.strerror or error}") from error
    with builder:
        try:
            failed = builder.wait(_BUILD_SECONDS)
        except (TimeoutError, OverflowError) as error:
            raise Forfeit("error", f"{name} was stopped: {error}") from error
    if failed:
        said = (builder.output + builder.errors).strip()
        lines = said.splitlines() or [f"exit code {failed}"]
        telling = (line for line in lines if "error" in line or _UNDEFINED.search(line))
        first = next(telling, lines[-1])
        raise Forfeit("error", f"{said[:3000]}\n{name} failed: {first.strip()[:300]}")


def _java_name(source: Path) -> str:
    """javac wants a file named after its public class, and a contest wants that to be `Player`."""
    public = re.search(
        rb"^(?:\xef\xbb\xbf)?public (?:final )?class (\w+)", source.read_bytes(), re.MULTILINE
    )
    return f"{public[1].decode()}.java" if public else source.name


def _main_class(built: Path, source_name: str) -> str:
    """Of those from that file, since a helper may have a `main` of its own."""
    classes = built / "classes"
    marks = _JAVA_MAIN, *(len(each).to_bytes(2) + each for each in (b"main", source_name.encode()))
    # Nested classes, whose names have a `$`, come last.
    order = {
        file: (file.stem not in _MAIN_CLASSES, "$" in file.name, file)
        for file in classes.rglob("*.class")
    }
    for file in sorted(order, key=order.__getitem__):
        if all(map(file.read_bytes().__contains__, marks)):
            return ".".join(file.relative_to(classes).with_suffix("").parts)
    raise Forfeit("error", "none of its classes has a method main(String[])")


def _installed(program: str, source: Path) -> str:
    if (found := shutil.which(program)) is None:
        whose = Path(source.parent.name, source.name)  # Every entrant's may be called bot.go.
        raise MissingTool(f"{whose} needs {program}, which is not installed")
    return found


def unpacked(archive: Path) -> Path:
    """The folder of its contents. Raises `Forfeit` for a damaged, unsafe or oversized archive."""

    def unpack(folder: Path) -> None:
        try:
            with archive_members(archive, quota=Quota()) as members:
                extract(members, folder, Quota())
        except Refused as error:
            raise Forfeit("error", f"cannot unpack {archive.name}: it {error}") from error

    return _cached(text_key(hash_file(archive).hex()), unpack)


def command_line(words: Sequence[str], folder: Path, runs_in: Path, name: str) -> str:
    """What to give a judge that works in `runs_in`, for a command that needs `folder`.

    Some judges split it at spaces, some hand it to a shell and some run it as a path. Only one
    plain word suits them all, so any other command gets a script.
    """
    program, *arguments = words
    if not (os.path.isfile(folder / program) or shutil.which(program)):  # noqa: PTH113
        raise InputError(f"there is no program '{program}'")
    if sys.platform == "win32":
        program = program.replace("/", "\\")  # cmd.exe reads `./bot` as `.` with a switch.
    if not arguments and _PLAIN_WORD.fullmatch(program) and folder.samefile(runs_in):
        return program
    words, folder = [program, *arguments], folder.absolute()
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:40]
    if sys.platform == "win32":
        # Given the bot's input, chcp would swallow it.
        lines = "chcp 65001 <nul >nul", f"cd /d {shell_words(str(folder))}", shell_words(*words)
        name, text = f"{name}.cmd", "".join(f"@{each.replace('%', '%%')}\r\n" for each in lines)
    else:
        text = f"#!/bin/sh\ncd {shlex.quote(str(folder))} && exec {shlex.join(words)}\n"

    def write(into: Path) -> None:
        (into / name).write_bytes(os.fsencode(text))
        (into / name).chmod(0o755)

    script = str(_cached(text_key(name, text), write) / name)
    if not (_PLAIN_WORD.fullmatch(script) and os.access(script, os.X_OK)):
        raise InputError(
            f"a judge cannot run {script}; set ARENA_CACHE to a folder in which programs may run, "
            "and whose path has no spaces or punctuation"
        )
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
            raise ArenaError(f"cannot write {folder}: {error.strerror or error}") from error
    return folder
