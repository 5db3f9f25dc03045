"""Turns a notebook into the Python files that it stands for, without running it."""

import ast
import json
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from arena.collecting.notebook_code import Statement, needed_code
from arena.errors import InputError
from arena.files import decode_text

HEADER = "# Taken from the notebook"
_WRITE_FILE = re.compile(
    r"""%%(?:writefile|file)\s+(?P<append>(?:-a|--append)\s+)?["']?(?P<name>[^"'\n]+?)["']?\s*"""
)
_RUNS_ITS_CELL = ("%%time", "%%capture", "%%prun")
_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:[\w, ]+=\s*)?[!%][A-Za-z./](?:.*\\\n)*.*|[!?].*|[\w.]+\?\??"
    r"|(?:pip3?|conda|cd|ls)(?: [\w./-].*)?)$",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^(def|class) ", re.MULTILINE)


@dataclass
class Converted:
    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """They matter only if one of its files plays."""


def convert(notebook: Path) -> Converted:
    """Writes beside it, and never over a file that was submitted. Raises `InputError`."""
    written: dict[str, str] = {}
    statements: list[Statement] = []
    converted = Converted()
    for number, cell in _code_cells(notebook):
        first, _, rest = cell.lstrip().partition("\n")
        if found := _WRITE_FILE.fullmatch(first):
            name = _local_name(found["name"])
            before = written.get(name, "") if found["append"] else ""
            written[name] = f"{before}{rest.removesuffix(chr(10))}\n"
        elif not first.startswith("%%") or first.startswith(_RUNS_ITS_CELL):
            try:
                statements += _statements(rest if first.startswith("%%") else cell, number)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                if _DEFINITION.search(cell):
                    converted.problems.append(f"cell {number} of {notebook.name} is not Python")
    code, doubts = needed_code(statements)
    if code:
        header = f"{HEADER} {notebook.name!r}, without what only tries the bot out.\n\n"
        if written.setdefault(f"{notebook.stem}.py", header + code) == header + code:
            converted.problems += [f"in {notebook.name}, {doubt}" for doubt in doubts]
    for name, text in written.items():
        path = notebook.parent / name
        try:
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode(errors="replace"))
                converted.files.append(path)
        except OSError as error:
            raise InputError(f"{notebook.name} cannot write {name}: {error.strerror}") from error
    return converted


def _code_cells(notebook: Path) -> list[tuple[int, str]]:
    """Each with its place among all the cells, from 1."""
    text = decode_text(notebook.read_bytes(), notebook.name)
    try:
        return [
            (number, "".join(cell["source"]).replace("\r\n", "\n"))
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{notebook.name} is not a notebook that Jupyter could open") from error


def _local_name(name: str) -> str:
    """A path such as /content/bot.py was one on the student's machine."""
    path = PurePosixPath(re.sub(r"[^\w./ -]", "_", name.replace("\\", "/")))
    is_local = not path.is_absolute() and ".." not in path.parts and ":" not in name
    return path.as_posix() if is_local else path.name


def _statements(cell: str, number: int) -> list[Statement]:
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(cell)
        except SyntaxError:
            tree = ast.parse(cell := _MAGIC.sub(r"\1pass", cell))
        return [Statement.of(node, cell, number) for node in tree.body]
