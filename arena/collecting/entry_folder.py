"""One unpacked entry, and what can be read from each of its source files."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arena.collecting.file_kinds import NOTEBOOK, SOURCES, files_in
from arena.collecting.notebooks import HEADER, Converted, convert
from arena.collecting.signs import Sign, find_bot
from arena.errors import InputError
from arena.files import hash_file
from arena.loading.bot_folders import is_python
from arena.loading.entries import MAIN_FILES, MAIN_STEMS, starts_program
from arena.loading.source_files import source_files
from arena.loading.sources import local_imports, read_source, syntax_tree

_TEST = re.compile(
    r"(.*/)?((?i:tests?/.*|tests?([-_. ].*)?\.\w+|.*[-_.](tests?|spec)\.\w+|conftest\.py|setup\.py)"
    r"|Test[A-Z]\w*\.java|\w+Tests?\.java|build\.rs)"
)
_CHOOSE = re.compile(r"^(def choose\b|from \S+ import .*\bchoose\b)", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """Its path in the entry."""
    hash: bytes
    sign: Sign = Sign.NONE
    is_notebook: bool = False
    """Whether it holds a notebook's own code, and is not a file that a cell writes."""

    @property
    def is_bot(self) -> bool:
        return self.sign >= Sign.LIKELY

    @property
    def is_test(self) -> bool:
        return _TEST.fullmatch(self.name) is not None

    @property
    def is_conventional(self) -> bool:
        if is_python(self.name):
            return self.path.name in MAIN_FILES
        return self.path.stem.lower() in MAIN_STEMS

    @cached_property
    def lines(self) -> set[bytes]:
        return {line.strip() for line in self.path.read_bytes().splitlines()} - {b""}

    @cached_property
    def uses(self) -> set[Path]:
        try:
            return (local_imports if is_python(self.name) else source_files)(self.path) - {
                self.path
            }
        except InputError:
            return set()


class EntryFolder:
    def __init__(self, folder: Path, problems: list[str], converts: bool) -> None:
        self.folder, self.problems = folder.resolve(), list(problems)
        self.notebooks: list[Converted] = []
        for file in files_in(self.folder) if converts else []:
            if file.suffix.lower() == NOTEBOOK:
                try:
                    self.notebooks.append(convert(file))
                except InputError as error:
                    self.problems.append(str(error))
        self.files = files_in(self.folder)
        self.sources = [self._source(file) for file in self.files if file.suffix.lower() in SOURCES]

    def _source(self, file: Path) -> Source:
        about = file, file.relative_to(self.folder).as_posix(), hash_file(file)
        if not is_python(file.name):
            return Source(*about, Sign.CLEAR if starts_program(file) else Sign.NONE)
        try:
            text, tree = read_source(file), syntax_tree(file)
        except InputError:
            return Source(*about)
        # A broken file is still the entry, and bot.py may only pass a `choose` on.
        by_text = (not tree.body or file.name == MAIN_FILES[0]) and _CHOOSE.search(text)
        return Source(*about, Sign.CLEAR if by_text else find_bot(tree)[0], text.startswith(HEADER))
