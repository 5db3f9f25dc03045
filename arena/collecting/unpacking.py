"""From a submission's files to a folder, with its archives opened and its names put right."""

import glob
import itertools
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from arena.collecting.file_kinds import archive_stem, files_in, is_archive, is_code, without_clutter
from arena.loading.archives import (
    MAX_UNPACKED_BYTES,
    Member,
    Quota,
    Refused,
    archive_members,
    extract,
)
from arena.loading.entries import SETTINGS_FILE

MAX_FILES, MAX_NESTING = 10_000, 3
_CANVAS_COPY = re.compile(r"(?<=.)-\d+(?=(\.[A-Za-z\d]+)*$)")
_EARLIER = ".earlier"  # Hidden, so that nothing in it plays.
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".md", ".html", ".rtf", ".pptx")
_MOST_SEARCHED_BYTES = 2**20


@dataclass
class Unpacker:
    """For one submission."""

    folder: Path
    scratch: Path
    most_bytes: int
    encoding: str | None
    problems: list[str] = field(default_factory=list)

    def unpack(self, members: list[Member], from_canvas: bool) -> None:
        self._quota = Quota(self.most_bytes, MAX_FILES)
        try:
            extract(without_clutter(members), self.folder, self._quota)
        except Refused as error:
            self.problems.append(f"the submission {error}")
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
        if from_canvas:
            self.problems += _undo_canvas_renaming(self.folder)
        self._open_archives(self.folder, 1)
        for file in files_in(self.folder):
            if file.name.lower().endswith(".py.txt") and not file.with_suffix("").exists():
                file.rename(file.with_suffix(""))
        while wrapper := _wrapper_in(self.folder):
            _move_contents(wrapper.rename(self.scratch / "wrapper"), self.folder)

    def _open_archives(self, folder: Path, depth: int) -> None:
        code = _code_in(folder)
        for archive in files_in(folder):
            # One that the code names is its data, such as a saved model.
            if not is_archive(archive.name) or _mentions(code, archive.name):
                continue
            try:
                contents = self._opened(archive, depth)
            except Refused as error:
                self.problems.append(f"{archive.name} {error}")
                continue
            stem = archive_stem(archive.name).strip(".") or "archive"
            if not _mentions(code, stem):
                archive.unlink()
            if _fits(contents, archive.parent):
                _move_contents(contents, archive.parent)
            else:
                places = (archive.with_name(stem + "_" * n) for n in itertools.count())
                contents.rename(next(place for place in places if not place.exists()))

    def _opened(self, archive: Path, depth: int) -> Path:
        if archive.suffix.lower() in (".rar", ".7z"):
            raise Refused("is a kind of archive that arena cannot open; unpack it by hand")
        if depth > MAX_NESTING:
            raise Refused(f"is inside {MAX_NESTING} other archives, which is too deep")
        contents = self.scratch / f"archive-{depth}"
        # Clutter is not written, so more may be listed.
        listing = Quota(max(MAX_UNPACKED_BYTES, self.most_bytes))
        try:
            with archive_members(archive, self.encoding, listing) as members:
                extract(without_clutter(members), contents, self._quota)
        except Refused:
            shutil.rmtree(contents, ignore_errors=True)
            raise
        self._open_archives(contents, depth + 1)
        return contents


def _code_in(folder: Path) -> str:
    texts = []
    for file in files_in(folder):
        if is_code(file.name) or file.name == SETTINGS_FILE:
            with file.open("rb") as opened:
                texts.append(opened.read(_MOST_SEARCHED_BYTES).decode(errors="replace"))
    return "\n".join(texts)


def _mentions(code: str, name: str) -> bool:
    """Whether a string in `code` ends with that file name."""
    return re.search(rf"""["'/\\]{re.escape(name)}\\?["']""", code) is not None


def _undo_canvas_renaming(folder: Path) -> list[str]:
    """Canvas calls a second utils.py utils-1.py. But level-1.txt may be the student's own name.

    Returns a line for each file that a later copy replaced.
    """
    code, wanted = _code_in(folder), {}
    for file in folder.iterdir():
        name = file.name
        while not _mentions(code, name) and (shorter := _CANVAS_COPY.sub("", name, 1)) != name:
            name = shorter
        # A name that is put together, as in f"level-{n}.txt".
        numbered = not is_code(name) and re.search(rf"{re.escape(Path(name).stem)}-[{{%\"']", code)
        wanted[file] = file.name if numbered else name
    taken = [name.casefold() for name in wanted.values()]
    for file, name in wanted.items():
        if taken.count(name.casefold()) == 1 and not (folder / name).exists():
            file.rename(folder / name)
    lines = []
    for name in sorted({name for name in wanted.values() if is_code(name) or is_archive(name)}):
        copies = sorted((file for file in wanted if wanted[file] == name), key=_copy_number)
        if len(copies) > 1 and copies[0].name == name and not (folder / _EARLIER).is_file():
            *earlier, latest = copies
            (folder / _EARLIER).mkdir(exist_ok=True)
            for file in earlier:
                file.rename(folder / _EARLIER / file.name)
            latest.rename(folder / name)
            lines.append(f"{latest.name} was taken as a later {name}, which is now in {_EARLIER}")
    return lines


def _copy_number(file: Path) -> list[int]:
    return [int(found[0][1:]) for found in re.finditer(r"-\d+", file.name)]


def _wrapper_in(folder: Path) -> Path | None:
    """The one subfolder that holds the whole entry, apart from a report beside it."""
    files = [file.relative_to(folder) for file in files_in(folder)]
    beside = {file for file in files if len(file.parts) == 1 and file.suffix.lower() in _DOCUMENTS}
    tops = {folder / file.parts[0] for file in files if file not in beside}
    if len(tops) != 1 or not (wrapper := tops.pop()).is_dir():
        return None
    # The code may count on it, as a Java package or in a path.
    name = re.escape(wrapper.name)
    used = rf"""^\s*(package|from|import)\s+{name}[.;]|["'](\./)?{name}/"""
    if re.search(used, _code_in(wrapper), re.MULTILINE):
        inner = [*wrapper.rglob(glob.escape(wrapper.name)), wrapper / f"{wrapper.name}.py"]
        if not any(map(Path.exists, inner)):
            return None
    return wrapper if _fits(wrapper, folder, leaving=wrapper.name) else None


def _fits(contents: Path, folder: Path, leaving: str = "") -> bool:
    taken = {path.name.casefold() for path in folder.iterdir() if path.name != leaving}
    return not any(path.name.casefold() in taken for path in contents.iterdir())


def _move_contents(source: Path, folder: Path) -> None:
    for path in list(source.iterdir()):
        path.rename(folder / path.name)
    source.rmdir()
