"""Keeps compiled kernels on disk, each with a checksum: Numba would run damaged machine code."""

import contextlib
import functools
import hashlib
import pickle
import tempfile
from pathlib import Path
from typing import Any

import numba
import numba.cpython.hashing  # It defines symbols that compiled code may use.
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from arena.errors import ArenaError
from arena.files import cache_folder, write_whole

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def enable_cache(dispatcher: Any) -> None:
    folder = cache_folder("kernels")
    previous = numba.config.CACHE_DIR
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        numba.config.CACHE_DIR = str(folder)
        dispatcher.enable_caching()
        dispatcher._cache._cache_file = _CheckedFiles(dispatcher._cache._impl)
        dispatcher._cache.load_overload = functools.partial(_load, dispatcher._cache)
    except (OSError, RuntimeError):
        pass  # A read-only folder, or a function with no source file: compile on every run.
    finally:
        numba.config.CACHE_DIR = previous


def _load(cache: Any, signature: Any, target: Any) -> Any:
    """Numba would first import all that it can compile, which takes longer than a short match."""
    rtsys.initialize(target)
    if (loaded := cache._load_overload(signature, target)) is None:
        target.refresh()
    return loaded


class _CheckedFiles:
    """Stands in for Numba's `IndexDataCacheFile`, with a file for each signature and no index."""

    def __init__(self, layout: Any) -> None:
        self._folder = Path(layout.locator.get_cache_path())
        self._stem = layout.filename_base
        self._source_stamp = layout.locator.get_source_stamp()
        self._last_read: Path | None = None

    def load(self, key: Any) -> Any:
        """The compiled code, or None if it is missing, damaged or stale."""
        self._last_read = self._path(key)
        try:
            content = self._last_read.read_bytes()
        except OSError:
            return None
        checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(body).digest() != checksum:
            return None
        made_for, code = pickle.loads(body)
        return code if made_for == (key, self._source_stamp) else None

    def save(self, key: Any, code: Any) -> None:
        body = dumps(((key, self._source_stamp), code))
        with contextlib.suppress(ArenaError):  # With a full disk, the next run compiles again.
            write_whole(self._path(key), hashlib.sha256(body).digest() + body)

    def flush(self) -> None:
        """Drop the entry that has just failed to load."""
        if self._last_read:
            self._last_read.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        name = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()[:12]
        return self._folder / f"{self._stem}.{name}.kernel"
