"""How much a sandboxed process has written. Without root, there is no quota to do this."""

import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

# ruff: noqa: E402
assert sys.platform == "linux"

from arena.bots.sandbox.confinement import MOST_FILE_BYTES, members

MOST_BYTES, MOST_FILES = 256 * 2**20, 10_000
_UNNOTICED_BYTES, _UNNOTICED_FILES, _UNNOTICED_SECONDS = 2**22, 200, 1.0
_DELETED = " (deleted)"


class DiskQuota:
    """For what is added to `folders`."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._at_first = dict(self._named_files())
        self._free, self._counted_at = self._free_now(), time.monotonic()

    def excess(self, group: int) -> str | None:
        """What the processes of `group` have done wrong, if anything."""
        (size, files), now = self._free_now(), time.monotonic()
        grown = self._free[0] - size > _UNNOTICED_BYTES or self._free[1] - files > _UNNOTICED_FILES
        if not grown and now - self._counted_at < _UNNOTICED_SECONDS:  # Counting is slow.
            return None
        self._free, self._counted_at = (size, files), now
        sizes: dict[object, int] = {}
        room = MOST_BYTES + sum(self._at_first.values())
        try:
            for found in (self._named_files(), self._deleted_files(group)):
                for count, (file, used) in enumerate(found):
                    sizes.setdefault(file, used)
                    if max(count, len(sizes)) > MOST_FILES + len(self._at_first):
                        return f"made more than {MOST_FILES:,} files"
        except OSError:
            return "hid its files, so that their size cannot be checked"
        if sum(sizes.values()) > room:
            return f"wrote more than its {MOST_BYTES // 2**20} MB of scratch space"
        return None

    def _free_now(self) -> tuple[int, int]:
        disks = [os.statvfs(folder.parent) for folder in self._folders]  # Those outlast the bot.
        return sum(d.f_bfree * d.f_frsize for d in disks), sum(d.f_ffree for d in disks)

    def _named_files(self) -> Iterator[tuple[int, int]]:
        """Each inode, and the bytes that it takes."""
        pending = list(map(str, self._folders))
        while pending:
            with _if_still_there(), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with _if_still_there():
                        status = entry.stat(follow_symlinks=False)
                        yield status.st_ino, status.st_blocks * 512
                        if stat.S_ISDIR(status.st_mode):
                            pending.append(entry.path)

    def _deleted_files(self, group: int) -> Iterator[tuple[int, int]]:
        """A file takes space for as long as it is open or mapped."""
        for _, threads in members(group):
            with _if_still_there():
                # Through its last thread, since the first may have ended.
                process = Path("/proc", threads[-1] if threads else "0")
                maps = (process / "maps").read_text(errors="replace").splitlines()
                with contextlib.suppress(PermissionError):  # It is exiting.
                    for link in (process / "fd").iterdir():
                        with _if_still_there():
                            if (status := link.stat()).st_nlink == 0 and status.st_blocks:
                                yield status.st_ino, status.st_blocks * 512
                for line in maps:
                    if line.endswith(_DELETED) and any(f" {f}/" in line for f in self._folders):
                        yield int(line.split()[4]), MOST_FILE_BYTES  # Its size cannot be seen.


def _if_still_there() -> contextlib.suppress:
    return contextlib.suppress(FileNotFoundError, NotADirectoryError, ProcessLookupError)
