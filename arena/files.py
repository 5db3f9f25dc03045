"""Reading the text files that people write, and writing files whole or not at all."""

import codecs
import contextlib
import hashlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from arena.errors import ArenaError, InputError

MAX_TEXT_BYTES = 16 * 2**20


def typed_path(text: str | os.PathLike[str]) -> Path:
    """Expands `~`. Unlike `Path.expanduser`, it takes `~draft.txt` as the name of a file."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return data


def hash_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """The text of `path`, whichever byte-order mark and line endings it was saved with."""
    data = read_bytes(path, MAX_TEXT_BYTES)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def start_of_output(path: Path, size: int) -> bytes:
    """The first bytes of a file that is about to be written, or none if it is new."""
    try:
        with path.open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which then replaces `path`: a crash or a full disk leaves the old one."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.touch()
            usual_mode = partial.stat().st_mode
            yield partial
            partial.chmod(usual_mode)  # A library may have put a private file in its place.
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from error
