"""One bot's files as they were when it began to play, and what it has been seen to do with them."""

import os
import re
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from arena.bots.messages import FileUse
from arena.files import cache_folder
from arena.loading.bot_files import is_clutter
from arena.loading.sources import Bundle, FileState, file_state, stamp
from arena.store.run import EntrantVersion

_MOST_OUTPUTS = 2000
_COMPILED = (".pyc", ".nbi", ".nbc")


def relative_to(root: Path, uses: Iterable[FileUse]) -> list[FileUse]:
    """Those that may be part of a bot, named in a way that holds on any machine."""
    kept = []
    for use in uses:
        path, real_root = Path(use.path), root.resolve()
        if _is_unpacked(path) and not _is_unpacked(root):
            continue  # The archive stands for it.
        base = next((each for each in (root, real_root) if path.is_relative_to(each)), None)
        if base is None and not use.written:
            shared = (each for each in real_root.parents if path.is_relative_to(each))
            apart = path.relative_to(next(shared, Path(path.anchor)))
            if any(map(is_clutter, apart.parts)):
                continue  # A library's settings or cache.
        if path.suffix not in _COMPILED:
            kept.append(use._replace(path=(path.relative_to(base) if base else path).as_posix()))
    return kept


def _is_unpacked(path: Path) -> bool:
    cache = cache_folder("programs")
    return path.is_relative_to(cache) or path.is_relative_to(cache.resolve())


class WatchedFiles:
    """Files are named relative to `root`, or in full if they lie outside it."""

    def __init__(self, root: Path, files: Bundle | None, distant: Iterable[Path] = ()) -> None:
        self.root = root
        self._began = time.time_ns()
        self._states = dict(zip(files.names, files.states, strict=True)) if files else {}
        self._states |= {path.as_posix(): file_state(path) for path in distant}
        self._outputs: dict[str, None] = {}
        self._read: set[str] = set()
        self._writable: set[str] = set()
        """Those that it reads and opens for writing, which are part of it until they change."""
        self._created: set[str] = set()
        """Those of them that it made while loading, such as default settings."""
        self._is_copied = False

    def __contains__(self, name: str) -> bool:
        return name in self._states or name in self._outputs

    def add_files(self, names: Iterable[str]) -> None:
        self._states |= {name: file_state(self.root / name) for name in names if name not in self}

    def add_outputs(self, names: Iterable[str]) -> None:
        for name in names:
            if self._states.pop(name, None) or len(self._outputs) < _MOST_OUTPUTS:
                self._outputs[name] = None

    def add_writes(self, uses: list[FileUse], loading: bool) -> list[str]:
        """Call this before `add_reads`. Returns the names of those that prove to be outputs."""
        self._read.update(use.path for use in uses if not use.written)
        existed = {use.path: use.existed for use in reversed(uses)}
        outputs = []
        for name in dict.fromkeys(use.path for use in uses if use.written):
            if not self._is_read_back(name) or name in self._outputs:
                outputs.append(name)
            elif name in self._states and self._states[name].hash:
                self._writable.add(name)
            elif (loading and not existed[name]) or not self.is_new(name):
                self._states[name] = file_state(self.root / name)
                self._writable.add(name)
                if not existed[name]:
                    self._created.add(name)
            else:
                outputs.append(name)
        self.add_outputs(outputs)
        return outputs + self._rewritten()

    def _rewritten(self) -> list[str]:
        """The names of those that the bot has now changed, which are outputs from here on."""
        outputs = []
        for name in self._writable & self._states.keys():
            before = self._states[name]
            if stamp(self.root / name) != before.stamp:
                self._states[name] = file_state(self.root / name)
            if not before.hash or self._states[name].hash != before.hash:
                outputs.append(name)
        self.add_outputs(outputs)
        return outputs

    def reads_back(self) -> list[str]:
        """The outputs that it also reads, other than caches by name and temporary files."""
        names = filter(self._is_read_back, self._outputs)
        return [name for name in names if stamp(self.root / name)]

    def _is_read_back(self, name: str) -> bool:
        if name not in self._read or Path(name).is_relative_to(tempfile.gettempdir()):
            return False
        return not any(map(is_clutter, Path(name).parts))

    def add_reads(self, uses: Iterable[FileUse]) -> list[str]:
        """Returns the names of those that may have changed since the bot opened them."""
        suspect = []
        for name, _, existed in uses:
            if name not in self:
                self.add_files([name])
                exists = os.path.isfile(self.root / name)  # noqa: PTH113 - never raises
                if existed != exists or (exists and self.is_new(name)):
                    suspect.append(name)
        return suspect

    def is_new(self, name: str) -> bool:
        """Whether it has been written since the bot began to play."""
        now = stamp(self.root / name)
        return now is not None and max(now.modified, now.changed) > self._began

    def changed(self) -> list[str]:
        """The names of those written since, even if they have been restored."""
        if self._is_copied:
            return []
        fixed = (name for name in self._states if name not in self._writable)
        return [name for name in fixed if stamp(self.root / name) != self._states[name].stamp]

    def mark_copied(self) -> None:
        """From now on it plays from copies, which later edits do not reach."""
        self._is_copied = True

    def match(self, version: EntrantVersion) -> bool:
        """Whether these are the files of `version`. If so, take in what is known of it."""
        hashes = {_decoded(name): hash_ for name, hash_ in version.files.items()}
        outputs = list(map(_decoded, version.outputs))
        # A killed run can leave numbered logs that are not yet stored as outputs.
        usual = set(map(_without_numbers, outputs))
        unknown = self._states.keys() - hashes.keys() - self._created
        if any(_without_numbers(name) not in usual for name in unknown):
            return False
        states: dict[str, FileState] = {}
        for name in hashes.keys() - self._outputs.keys():
            states[name] = self._states.get(name) or file_state(self.root / name)
            if states[name].hash != hashes[name]:
                return False
        self._states = {n: state for n, state in self._states.items() if n not in unknown} | states
        self.add_outputs(outputs)
        self._read.update(map(_decoded, version.reads_back))
        return True

    def local_paths(self) -> list[Path]:
        """Those that exist below `root`."""
        names = (name for name, state in self._states.items() if state.hash)
        return [self.root / name for name in names if not Path(name).is_absolute()]

    def facts(self) -> dict[str, Any]:
        """The fields of an `EntrantVersion`."""
        hashes = {_encoded(name): state.hash for name, state in sorted(self._states.items())}
        return {
            "files": hashes,
            "outputs": list(map(_encoded, self._outputs)),
            "reads_back": list(map(_encoded, self.reads_back())),
        }


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _encoded(name: str) -> str:
    """A file's name need not be valid Unicode, as JSON must."""
    return quote(name, errors="surrogateescape")


def _decoded(name: str) -> str:
    return unquote(name, errors="surrogateescape")
