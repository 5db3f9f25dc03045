"""Commits finished blocks a few times a second, and tells the plugins of them."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from arena.plugins.registry import registry
from arena.store.blocks import Block
from arena.store.run import EntrantVersion, Run
from arena.store.runs import Store
from arena.tournament.versions import Versions
from arena.tournament.workers import Played

COMMIT_SECONDS = 0.25
_MANY_GAMES = 20_000  # With this many, waiting for the disk would hold up play.


class BlockWriter:
    def __init__(self, store: Store, run: Run, versions: Versions) -> None:
        self._store, self._run, self._versions = store, run, versions
        self._unsaved: list[Played] = []
        self._updates: list[EntrantVersion] = []
        self._committed = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[list[Block]] | None = None

    def take(self, arrived: list[Played], may_lag: bool) -> bool:
        """Returns whether the store now has every game taken, some of them new.

        With `may_lag`, a large commit goes on in a thread, and nothing else may use the store.
        """
        self._updates += self._versions.confirm(arrived)
        self._unsaved += arrived
        if self._writing and self._writing.done():
            self._finish_writing()
        if not self._unsaved or time.monotonic() - self._committed < COMMIT_SECONDS:
            return False
        self._finish_writing()
        if may_lag and sum(len(played.block.games) for played in self._unsaved) >= _MANY_GAMES:
            self._writing = self._writer.submit(self._write, self._unsaved, self._updates)
            self._unsaved, self._updates = [], []
        else:
            self._commit()
        self._committed = time.monotonic()
        return self._writing is None

    def close(self) -> None:
        with contextlib.ExitStack() as stack:  # Each step runs whatever stops the one before.
            stack.callback(self._commit)
            stack.callback(self._finish_writing)
            self._writer.shutdown()

    def _commit(self) -> None:
        if self._unsaved:
            added = self._write(self._unsaved, self._updates)
            self._unsaved, self._updates = [], []
            self._announce(added)

    def _finish_writing(self) -> None:
        if self._writing:
            added, self._writing = self._writing.result(), None
            self._announce(added)

    def _write(self, unsaved: list[Played], updates: list[EntrantVersion]) -> list[Block]:
        logs: dict[str, str] = {}
        for key, text in itertools.chain.from_iterable(each.logs.items() for each in unsaved):
            logs[key] = logs.get(key, "") + text
        return self._store.add(self._run, [played.block for played in unsaved], logs, updates)

    def _announce(self, added: list[Block]) -> None:
        if not self._store.in_memory:
            lines = _Lines(self._run, added)
            registry().call("arena_games_finished", run=self._run.name, games=lines)


class _Lines:
    """Builds lines only for a plugin that reads them, and again for the next plugin."""

    def __init__(self, run: Run, blocks: Sequence[Block]) -> None:
        self._run, self._blocks = run, blocks

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for block in self._blocks:
            yield from block.lines(self._run)
