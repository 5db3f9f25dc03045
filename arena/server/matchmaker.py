"""Keeps a ladder's workers busy. It has a process of its own, so that pages never wait for it."""

import contextlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from typing import Any

import filelock

from arena.errors import ArenaError, describe
from arena.processes import ONE_THREAD, begin_worker, process_pool
from arena.server.checking import Checks
from arena.server.comparisons import Comparisons
from arena.server.field import Field
from arena.server.finals import finals_of, resume_final, stored_final
from arena.server.history import History
from arena.server.ladder import Ladder
from arena.server.rated_games import RatedGames
from arena.server.records import Account
from arena.server.scheduled_run import ScheduledRun
from arena.server.snapshot import Activity, Snapshot, Snapshots
from arena.server.time_shares import TimeShares
from arena.store.runs import Store
from arena.tournament.versions import Edited
from arena.tournament.workers import LocalWorkers, Played, Task, Workers, join_cluster

_POLL_SECONDS, _RETRY_SECONDS = 0.25, 5.0

_Owner = RatedGames | ScheduledRun


class Matchmaker:
    def __init__(self, ladder: Ladder) -> None:
        self._ladder, self._context = ladder, (context := ladder.load())
        self._store = store = Store(ladder.project.home, create=True)
        self._field = Field(ladder, context, store)
        self._rated = RatedGames(store, store.run(ladder.run.name), ladder.source, context.game)
        self._checks = Checks(ladder, max(2, context.jobs))
        self._comparisons = Comparisons(ladder, context, self._field)
        self._shares, self._history = TimeShares(), History(ladder)
        self._accounts: list[Account] | None = None
        self._finals: list[list[object]] = []
        self._final: ScheduledRun | None = None
        self._workers: Workers | None = None
        self._pending: dict[Future[Played], tuple[_Owner, Task]] = {}
        self._polled = self._retry_at = 0.0
        self._comparisons_turn = False
        self._snapshots = Snapshots(ladder)
        self._snapshot: Snapshot | None = None

    def next_snapshot(self) -> Snapshot:
        """Plays on until the standings change, or the ladder starts or stops playing."""
        shown = self._snapshot
        while self._snapshot is None or self._snapshot is shown:
            self._checks.finish()
            if time.monotonic() - self._polled > _POLL_SECONDS:
                self._poll()
            self._update_snapshot()
            if self._snapshot and time.monotonic() >= self._retry_at:
                self._submit()
            awaited: list[Future[Any]] = [*self._pending, *self._checks.futures]
            wait([*awaited, self._snapshots.pending or Future()], 0.1, FIRST_COMPLETED)
            self._collect()
        return self._snapshot

    def _poll(self) -> None:
        """Follow what the web server and `arena invite` have recorded."""
        with self._ladder.records() as records:
            accounts, finals = records.accounts(removed=False), finals_of(records)
            waiting = records.uploads(status="waiting")
            playing = [u for each in accounts if (u := records.upload(each.label, each.playing))]
        self._checks.start(waiting)
        if accounts != self._accounts:
            house = self._field.house
            self._rated.set_field(self._field.entrants(accounts))
            self._accounts = accounts
            if self._field.house is not house:  # Workers would keep the old ones loaded.
                self._close_workers()
                self._finals = []
        if finals != self._finals:
            self._finals, run = finals, stored_final(self._store, finals, len(finals))
            parts = self._ladder, self._context, self._store, self._field
            self._final = resume_final(*parts, run) if run else None
        self._comparisons.update(playing)
        self._polled = time.monotonic()

    def _submit(self) -> None:
        if self._workers is None and self._activity() != "playing":
            return
        try:
            workers = self._workers = self._workers or self._start_workers()
            count = workers.count
        except ArenaError as error:
            self._recover(error)
            return
        if not self._context.flags.cluster:  # Checks and snapshots get cores first: people wait.
            count = max(1, count - len(self._checks.futures) - self._snapshots.takes_a_core)
        self._shares.drain(count, int(self._rated.needs_games().sum()) + len(self._comparisons))
        while (idle := count - len(self._pending)) > 0 and (chosen := self._next_task(idle)):
            self._shares.begin(chosen[1])
            try:
                future = workers.submit(chosen[1])
            except BrokenExecutor as error:
                (future := Future()).set_exception(error)
            self._pending[future] = chosen

    def _next_task(self, idle: int) -> tuple[_Owner, Task] | None:
        """The final first, then versions with no games, then the rest in turn."""
        rated, shares = self._rated, self._shares
        if self._final and (task := self._final.next_task()):
            return self._final, task
        if task := rated.next_task(shares, idle, urgent=True):
            return rated, task
        self._comparisons_turn = not self._comparisons_turn
        if self._comparisons_turn and (chosen := self._comparisons.next_task(shares, False)):
            return chosen
        if task := rated.next_task(shares, idle):
            return rated, task
        return self._comparisons.next_task(shares, spare=idle > 1 or not self._pending)

    def _collect(self) -> None:
        while future := next(filter(Future.done, self._pending), None):
            owner, task = self._pending[future]
            if isinstance(error := future.exception(), BrokenExecutor):
                self._recover(error)
                return
            try:
                versions = [] if error else self._field.versions.confirm([future.result()])
            except Edited:
                self._close_workers()
                self._field.reload_house()
                self._accounts = None
                self._poll()
                return
            del self._pending[future]
            self._shares.end(task, None if error else future.result())
            if error:
                names = " and ".join(entrant.info.label for entrant in task.entrants)
                self._ladder.report_fault(f"Games of {names} were not played: {error}")
                self._retry_at = time.monotonic() + 1
                owner.fail(task)
            else:
                owner.take(task, future.result(), versions)

    def _start_workers(self) -> Workers:
        if address := self._context.flags.cluster:
            house = list(self._field.house.values())
            return join_cluster(address, self._ladder.source, house, frozenset())
        return LocalWorkers(self._context.jobs)

    def _recover(self, error: BaseException) -> None:
        cause = str(error) if isinstance(error, ArenaError) else describe(error)[:80]
        self._ladder.report_fault(f"The workers failed, and will be tried again: {cause}")
        self._close_workers()
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _close_workers(self) -> None:
        if self._workers:
            self._workers.close()
        for owner, task in self._pending.values():
            self._shares.end(task, None)
            owner.fail(task)
        self._workers, self._pending = None, {}

    def _update_snapshot(self) -> None:
        rated = self._rated
        if finished := self._snapshots.finished():
            self._snapshot = finished[0]
            rated.take_snapshot(*finished)
            self._history.add(self._snapshot)
        if self._is_stale():
            blocks = rated.blocks_since_snapshot
            self._snapshots.ask(rated.run, rated.entrants, blocks, urgent=self._field_has_changed())
        if self._snapshot and self._snapshot.activity != (activity := self._activity()):
            self._snapshot = replace(self._snapshot, activity=activity)

    def _is_stale(self) -> bool:
        if self._snapshot is None or self._rated.blocks_since_snapshot:
            return True
        return self._snapshot.run.entrants != self._rated.run.entrants

    def _field_has_changed(self) -> bool:
        """Whether a version has games and no rating yet, or has left."""
        if self._snapshot is None:
            return True
        run, ranking = self._rated.run, self._snapshot.ranking
        shown = {row.entrant.key for row in ranking if row.standing.games}
        played = {e.key for e, games in zip(run.entrants, self._rated.games, strict=True) if games}
        return bool(played - shown) or any(row.label not in run.labels for row in ranking)

    def _activity(self) -> Activity:
        side_runs = len(self._comparisons) or (self._final and not self._final.has_ended)
        if self._pending or side_runs or self._rated.needs_games().any():
            return "playing"
        if len(self._rated.entrants) < self._ladder.run.game.group_size:
            return "waiting"
        return "playing" if self._is_stale() else "resting"


_in_this_process: list[Any] = []  # The lock, which must stay held, and then the matchmaker.


def _begin(ladder: Ladder) -> None:
    """After `kill -9`, the last server's matchmaker takes a moment to exit, so wait for it."""
    _in_this_process.append(filelock.FileLock(ladder.folder / "matchmaker.lock").acquire())
    _in_this_process.append(Matchmaker(ladder))


def _next_snapshot() -> Snapshot:
    return _in_this_process[-1].next_snapshot()


@contextlib.contextmanager
def snapshots(ladder: Ladder) -> Iterator[Iterator[Snapshot]]:
    """Starts the matchmaker's process. It plays while the caller waits for the next snapshot."""
    # Or glibc would give the thread that sums up a heap of its own, and keep all that it frees.
    environment = ONE_THREAD | {"MALLOC_ARENA_MAX": "1"}
    pool = process_pool(1, environment, initializer=begin_worker, initargs=[os.getpid()])

    def stream() -> Iterator[Snapshot]:
        try:
            pool.submit(_begin, ladder).result()
            while True:
                yield pool.submit(_next_snapshot).result()
        except BrokenExecutor as error:
            raise ArenaError("the ladder's matchmaker died; all that was stored is kept") from error

    try:
        yield stream()
    finally:
        pool.shutdown(kill_workers=True)
