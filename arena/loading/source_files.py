"""The files of a bot that enters as source in a language other than Python."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from arena.loading.bot_files import is_data, named_in, resolved

_UNITS = (".c", ".cpp", ".cc", ".cxx")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n\0]+)"', re.MULTILINE)
_RUST_MODULE = re.compile(r"\bmod\s+(\w+)\s*;")
_JS_IMPORT = re.compile(r"""\b(?:require|import|from)\s*\(?\s*["'](\.\.?/[^"'\n\0]+)["']""")
_JAVA_NAME = re.compile(r"\b(?:[a-z]\w*\.)*[A-Z]\w*")
_JAVA_DECLARATION = re.compile(r"\b(?:class|interface|enum|record)\s+(\w+)")
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"')
_MAIN_FUNCTION = re.compile(r"\bmain\s*\(")


def source_files(main: Path) -> set[Path]:
    """`main`, the code that it brings in, directly or not, and the data that any of those names."""
    code = _code_files(main)
    return code.union(*(named_in(file, main.parent) for file in code))


def compiled_with(main: Path) -> list[Path]:
    """What to give the compiler: `main`, and the `x.cpp` of each `x.h` unless that is included."""
    code = _code_files(main)
    included = {each for file in code for each in _imports(file, main)}
    return [main, *sorted(code - included - {main})]


def other_units(main: Path, files: Iterable[Path]) -> list[Path]:
    """The C or C++ sources among `files` that no header leads to, and that have no `main`."""
    if main.suffix.lower() not in _UNITS:
        return []
    units = {file for file in files if file.suffix.lower() in _UNITS} - _code_files(main)
    included = {each for file in units for each in _imports(file, main)}
    return sorted(file for file in units - included if not looks_like_program(file))


def header_folders(main: Path, files: Iterable[Path]) -> list[Path]:
    """Where else to look for what it includes, as in a project with src/ and include/."""
    if main.suffix.lower() not in _UNITS:
        return []
    above = {folder for file in files for folder in file.parents}
    return sorted(folder for folder in above if folder.name in ("include", "inc", "headers"))


def looks_like_program(file: Path) -> bool:
    """Any script could be one, but compiled code needs a `main`."""
    compiled = file.suffix.lower() in (*_UNITS, ".java", ".rs", ".go")
    return is_data(file) and (not compiled or _MAIN_FUNCTION.search(_code(file)) is not None)


def reachable(first: Iterable[Path], uses: Callable[[Path], Iterable[Path]]) -> set[Path]:
    found = set(first)
    pending = list(found)
    while pending:
        new = set(uses(pending.pop())) - found
        found |= new
        pending += new
    return found


def _code_files(main: Path) -> set[Path]:
    return reachable([main], lambda file: [*_imports(file, main), *_implementations(file, main)])


def _imports(file: Path, main: Path) -> list[Path]:
    paths = (resolved(place, name) for place, name in _imported_names(file, main))
    return [path for path in paths if path.anchor == main.anchor and os.path.isfile(path)]  # noqa: PTH113


def _imported_names(file: Path, main: Path) -> Iterator[tuple[Path, str]]:
    """Each with the folder in which it is looked for."""
    language, here = main.suffix.lower(), file.parent
    if language in _UNITS:
        yield from ((here, name) for name in _INCLUDE.findall(_text(file)))
    elif language == ".rs":
        for name in _RUST_MODULE.findall(_code(file)):
            place = here if file == main or file.name == "mod.rs" else here / file.stem
            yield from ((place, f"{name}.rs"), (place, f"{name}/mod.rs"))
    elif language in (".js", ".mjs"):
        for name in _JS_IMPORT.findall(_text(file)):
            yield from ((here, name + end) for end in ("", ".js", ".json", "/index.js"))
    elif language == ".java":
        code = _code(file)
        # Every rival's class may be called `Player` too.
        own = {*_JAVA_DECLARATION.findall(code), *_JAVA_DECLARATION.findall(_code(main))}
        packages = re.findall(r"\bimport\s+([\w.]+\.)\*", code)
        for name in set(_JAVA_NAME.findall(code)) - own:
            yield here, f"{name}.java"
            for package in ("", *packages):
                yield main.parent, f"{(package + name).replace('.', '/')}.java"


def _implementations(header: Path, main: Path) -> list[Path]:
    if main.suffix.lower() not in _UNITS or header.suffix.lower() in _UNITS:
        return []
    units = filter(is_data, map(header.with_suffix, _UNITS))
    return [unit for unit in units if not looks_like_program(unit)]


def _text(file: Path) -> str:
    return file.read_bytes().decode("utf-8-sig", "replace") if os.access(file, os.R_OK) else ""


def _code(file: Path) -> str:
    return _COMMENT_OR_STRING.sub(" ", _text(file))
