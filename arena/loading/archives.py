"""Lists the files of a zip, a tar or a folder, and writes them out without trusting them."""

import contextlib
import errno
import lzma
import os
import posixpath
import re
import stat
import sys
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from arena.errors import describe

MAX_UNPACKED_BYTES, MAX_UNPACKED_FILES = 2**31, 100_000
MAX_DEPTH = 32
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³])(\..*)?", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')
_MOST_LINKS_IN_A_ROW = 8
_ENCRYPTED, _UTF8_NAME, _UNICODE_PATH = 0x1, 0x800, 0x7075  # From the zip specification.
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ)
_UNREADABLE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, KeyError, RuntimeError, MemoryError),
)


class Refused(Exception):
    """Its text follows the archive's name, as in "is encrypted"."""


@dataclass
class Quota:
    """How much may be written, over any number of archives."""

    most_bytes: int = MAX_UNPACKED_BYTES
    most_files: int = MAX_UNPACKED_FILES
    bytes: int = 0
    files: int = 0

    def take(self, size: int, files: int = 0) -> None:
        self.bytes += size
        self.files += files
        if self.bytes > self.most_bytes or self.files > self.most_files:
            limits = f"{self.most_bytes / 2**20:,g} MB or {self.most_files:,} files"
            raise Refused(f"holds more than {limits}")


@dataclass(frozen=True)
class Member:
    path: PurePosixPath
    kind: Literal["file", "folder", "link", "device"]
    size: int
    executable: bool
    open: Callable[[], IO[bytes] | None]
    target: str = ""
    """Of a symbolic link, from its own folder."""

    def at(self, *parts: str) -> "Member":
        return replace(self, path=PurePosixPath(*parts))

    @property
    def escapes(self) -> bool:
        return _leaves(self.path.as_posix()) or ".." in self.path.parts

    def chunks(self) -> Iterator[bytes]:
        """Raises `Refused` for a fault in reading, so that it is told from one in writing."""
        with _reading(), self.open() or contextlib.nullcontext() as file:
            while file and (chunk := file.read(2**20)):
                yield chunk


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise Refused(f"cannot be read ({describe(error)[:120]})") from error


@contextlib.contextmanager
def archive_members(
    path: Path, encoding: str | None = None, quota: Quota | None = None
) -> Iterator[list[Member]]:
    """`quota` bounds the listing of a tar file, which takes as long as to expand it."""
    with contextlib.ExitStack() as stack:
        with _reading():
            file = stack.enter_context(path.open("rb"))
            try:  # First, since a tar file that holds a zip passes for a zip.
                tar = stack.enter_context(tarfile.open(fileobj=file, encoding="utf-8"))
            except tarfile.ReadError:
                if not zipfile.is_zipfile(file):
                    raise Refused("is damaged, or is not a zip or tar file") from None
                zipped = stack.enter_context(zipfile.ZipFile(file))
                members = [_zip_member(zipped, each, encoding) for each in zipped.infolist()]
            else:
                members = [_tar_member(tar, each, encoding, quota) for each in tar]
        yield [member for member in members if member.path.parts]


def folder_members(folder: Path, enters: Callable[[Path], bool]) -> list[Member]:
    """Links are listed and not followed. `enters` says which subfolders to look in."""
    members, pending = [], [folder]
    while pending:
        parent = pending.pop()
        try:
            inside = {path: path.lstat() for path in sorted(parent.iterdir())}
        except OSError:  # Listed as a file, it is refused for whoever owns it.
            members.append(_disk_member(parent, folder, stat.S_IFREG, 0))
            continue
        for path, status in inside.items():
            if stat.S_ISDIR(status.st_mode):
                if not enters(path):
                    continue
                pending.append(path)
            members.append(_disk_member(path, folder, status.st_mode, status.st_size))
    return [member for member in members if member.path.parts]


def _disk_member(path: Path, folder: Path, mode: int, size: int) -> Member:
    name = _member_path(os.fsencode(path.relative_to(folder)), None)
    target = str(path.readlink()) if stat.S_ISLNK(mode) else ""
    return Member(name, _kind(mode), size, bool(mode & 0o100), lambda: path.open("rb"), target)


def _kind(mode: int) -> Literal["file", "folder", "link", "device"]:
    if stat.S_ISDIR(mode):
        return "folder"
    return "link" if stat.S_ISLNK(mode) else "file" if stat.S_ISREG(mode) else "device"


def _zip_member(zipped: zipfile.ZipFile, info: zipfile.ZipInfo, encoding: str | None) -> Member:
    def opened() -> IO[bytes]:
        if info.flag_bits & _ENCRYPTED:
            raise Refused("is encrypted")
        # For the others, zipfile expands a whole block in memory, however large it turns out.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused("is compressed by a method other than zip's usual one")
        return zipped.open(info)

    if info.flag_bits & _UTF8_NAME:
        name = info.orig_filename.encode()
    else:
        name = _unicode_name(info.extra) or info.orig_filename.encode("cp437")
    mode, path = info.external_attr >> 16, _member_path(name, encoding)
    if stat.S_ISLNK(mode):
        with opened() as file:
            return Member(path, "link", 0, False, opened, file.read(4096).decode(errors="replace"))
    is_folder = info.filename.endswith(("/", "\\")) and not info.file_size
    kind: Literal["folder", "file"] = "folder" if is_folder else "file"
    return Member(path, kind, info.file_size, bool(mode & 0o100), opened)


def _unicode_name(extra: bytes) -> bytes | None:
    """The second name that some programs give a file, after a version and a checksum."""
    while len(extra) >= 4:
        end = 4 + int.from_bytes(extra[2:4], "little")
        if int.from_bytes(extra[:2], "little") == _UNICODE_PATH:
            return extra[9:end]
        extra = extra[end:]
    return None


def _tar_member(
    tar: tarfile.TarFile, info: tarfile.TarInfo, encoding: str | None, quota: Quota | None
) -> Member:
    if quota:
        quota.take(info.size, 1)
    is_file = info.isfile() or info.islnk()  # tarfile reads a hard link from within the archive.
    mode = stat.S_IFREG * is_file | stat.S_IFDIR * info.isdir() | stat.S_IFLNK * info.issym()
    path = _member_path(info.name.encode(errors="surrogateescape"), encoding)
    opened = partial(tar.extractfile, info)
    return Member(path, _kind(mode), info.size, bool(info.mode & 0o100), opened, info.linkname)


def _member_path(name: bytes, encoding: str | None) -> PurePosixPath:
    """Many programs write UTF-8 without saying so, and macOS splits accents from their letters."""
    try:
        text = name.decode()
    except UnicodeDecodeError:
        text = name.decode(encoding or "cp437", "replace")
    return PurePosixPath(unicodedata.normalize("NFC", text).replace("\\", "/").replace("\0", "_"))


def _leaves(name: str) -> bool:
    return re.match(r"/|[A-Za-z]:|\.\.(/|$)", name) is not None


def extract(members: Sequence[Member], folder: Path, quota: Quota) -> None:
    """Writes plain files only, with a copy for each link, so nothing can lead out of `folder`.

    Raises `Refused`, perhaps after writing some.
    """
    for member in members:
        if member.escapes:
            raise Refused(f"has a path that leaves its folder, {member.path}")
        if member.kind == "device":
            raise Refused(f"holds {member.path}, which is a device or a pipe")
    by_path = {member.path: member for member in members}
    declared, files = replace(quota), []
    for member in by_path.values():
        for file in _linked(member, by_path) if member.kind == "link" else [member]:
            if len(file.path.parts) > MAX_DEPTH:
                raise Refused(f"has folders more than {MAX_DEPTH} deep")
            declared.take(file.size if file.kind == "file" else 0, 1)
            files.append(file)
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        _write(file, folder.joinpath(*map(_name_here, file.path.parts)), quota)


def _linked(link: Member, members: dict[PurePosixPath, Member]) -> Iterator[Member]:
    """The file, or the files of the folder, that it leads to, under its own name."""
    path = link.path
    for _ in range(_MOST_LINKS_IN_A_ROW):
        if path not in members or members[path].kind != "link":
            break
        target = members[path].target.replace("\\", "/")
        path = PurePosixPath(posixpath.normpath(path.parent / target))
        if _leaves(path.as_posix()):
            raise Refused(f"has a link that leaves its folder, {link.path}")
    depth = len(path.parts)
    for member in members.values():
        if member.kind == "file" and member.path.parts[:depth] == path.parts:
            yield member.at(*link.path.parts, *member.path.parts[depth:])


def _name_here(name: str) -> str:
    if sys.platform == "win32":
        return "_" * bool(WINDOWS_DEVICE.fullmatch(name)) + _NOT_ON_WINDOWS.sub("_", name)
    return name


def _write(member: Member, path: Path, quota: Quota) -> None:
    quota.take(0, 1)
    try:
        (path if member.kind == "folder" else path.parent).mkdir(parents=True, exist_ok=True)
        if member.kind == "folder":
            return
        with path.open("xb") as file:
            for chunk in member.chunks():
                quota.take(len(chunk))
                file.write(chunk)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise  # A full disk is no fault of the archive's.
        raise Refused(f"has a name that cannot be used here, {member.path}") from error
    if member.executable:
        path.chmod(path.stat().st_mode | 0o111)
