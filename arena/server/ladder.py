"""What each of a ladder's processes is told about it."""

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from arena.loading.config import Project
from arena.loading.context import Context
from arena.loading.flags import Flags
from arena.loading.games import GameSource
from arena.server.records import Records, ladder_folder, open_records
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice


@dataclass(frozen=True)
class Ladder:
    project: Project
    source: GameSource
    flags: Flags
    run: Run
    """Its set-up, without entrants or waves."""
    takes_uploads: bool
    max_upload: int
    starter: tuple[str, bytes] | None
    """The name and content of a bot for entrants to begin from."""

    @property
    def folder(self) -> Path:
        return ladder_folder(self.project.home, self.run.id)

    def load(self) -> Context:
        return Context(self.project, self.source, self.source.load(), self.flags)

    def records(self, writing: bool = False) -> AbstractContextManager[Records]:
        return open_records(self.folder, writing)

    def store(self) -> Store:
        return Store(self.project.home)

    def report_fault(self, text: str) -> None:
        """Something that the organiser should see, and that need not stop the ladder."""
        with self.records(writing=True) as records:
            faults = records.setting("faults") or {}
            if faults.pop(text, None) is None:
                notice(text)
            records.set("faults", dict([*faults.items(), (text, time.time())][-10:]))
