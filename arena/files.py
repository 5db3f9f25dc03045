"""Reading the text files that people write, and writing files whole or not at all."""

import codecs
import contextlib
import hashlib
import os
import shutil
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path

from arena.errors import ArenaError, InputError

MAX_TEXT_BYTES = 16 * 2**20
_SECONDS_FOR_READERS = 30


def typed_path(text: str | os.PathLike[str]) -> Path:
    """Expands `~`. Unlike `Path.expanduser`, it takes `~draft.txt` as the name of a file."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def cache_folder(name: str) -> Path:
    import platformdirs

    return (
        Path(os.environ.get("ARENA_CACHE") or platformdirs.user_cache_dir("arena")).absolute()
        / name
    )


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
    return decode_text(read_bytes(path, MAX_TEXT_BYTES), path)


def decode_text(data: bytes, path: Path | str) -> str:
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


def write_whole(path: Path, data: bytes, wait: bool = True) -> None:
    with replacing(path, wait) as partial:
        partial.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path, wait: bool = True) -> Iterator[Path]:
    """A file to write, which then replaces `path`: a crash or a full disk leaves the old one.

    On Windows it will `wait` for other programs to close `path`.
    """
    # In a folder, so that a library's own temporary files can be cleared away with it.
    partial = path.with_name(f"{_partial_prefix(path)}{uuid.uuid4().hex[:8]}") / "partial"
    try:
        partial.parent.mkdir(parents=True)
        try:
            partial.touch()
            usual_mode = partial.stat().st_mode
            yield partial
            partial.chmod(usual_mode)  # A library may have put a private file in its place.
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if wait:
                _replace(partial, path)
            else:
                partial.replace(path)
        finally:
            shutil.rmtree(partial.parent, ignore_errors=True)
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from error


def remove_partials(path: Path) -> None:
    """Clear what killed attempts to write `path` have left. Nobody may be writing it now."""
    for folder in path.parent.glob(f"{_partial_prefix(path)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _partial_prefix(path: Path) -> str:
    return f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while another process has `path` open, which a reader soon will not."""
    deadline = time.monotonic() + (_SECONDS_FOR_READERS if sys.platform == "win32" else 0)
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(0.05)
    partial.replace(path)
