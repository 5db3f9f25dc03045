"""Plays a run's missing games, and commits them as they finish."""

import contextlib
import itertools
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

import cloudpickle

from arena.errors import ArenaError, describe
from arena.plugins.registry import registry
from arena.project.games import GameSource
from arena.referee.openings import Openings
from arena.roster.recipes import Entrant
from arena.store.blocks import Block
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, progress_bar
from arena.tournament.schedule import Schedule
from arena.tournament.stage import Played, Stage, Task
from arena.tournament.workers import LocalWorkers, Workers

_COMMIT_SECONDS = 0.25
_TRIAL_SECONDS = 0.5  # Play this long here before judging whether workers would pay.
_LONG_TRIAL_SECONDS = 2.0
_WORTH_WORKERS_SECONDS = 4.0  # Starting them takes about two.


class Runner:
    def __init__(
        self,
        store: Store,
        run: Run,
        source: GameSource,
        stage: Stage,
        entrants: Sequence[Entrant],
        openings: Openings,
    ) -> None:
        self._store = store
        self._run = run
        self._source = source
        self._stage = stage
        self._entrants = entrants
        self._openings = openings
        self._schedule = Schedule(store.missing(run))
        self._unsaved: list[Played] = []

    def play(self, jobs: int, enough: Callable[[], bool] = lambda: False) -> None:
        """Play until nothing is missing, or until `enough`, asked after each commit, says so."""
        total = self._run.planned_games
        done = total - self._schedule.rounds_left * self._run.game.players
        if done:
            notice(f"Resuming '{self._run.name}': {done:,} of {total:,} games are already stored.")
        if enough():
            return
        committed = time.monotonic()
        with progress_bar() as bar, contextlib.closing(self._finished_blocks(jobs)) as blocks:
            task = bar.add_task(self._run.name, total=total, completed=done, status="")
            try:
                for played in blocks:
                    self._unsaved.append(played)
                    done += len(played.block.games)
                    bar.update(task, completed=done, status=f"{done:,} of {total:,} games")
                    if time.monotonic() - committed > _COMMIT_SECONDS:
                        self._commit()
                        committed = time.monotonic()
                        if enough():
                            return
            finally:
                self._commit()

    def _finished_blocks(self, jobs: int) -> Generator[Played, None, None]:
        yield from self._play_here(until_workers_pay=jobs > 1)
        if self._schedule.rounds_left and self._can_travel():
            self._stage.close()
            workers = LocalWorkers(min(jobs, self._schedule.rounds_left))
            with contextlib.closing(workers):
                yield from self._play_in(workers)
        yield from self._play_here(until_workers_pay=False)

    def _play_here(self, until_workers_pay: bool) -> Iterator[Played]:
        seconds, rounds = 0.0, 0
        while self._schedule.rounds_left:
            played = self._stage.play(self._next_task(workers=1))
            growing = self._schedule.learn(played) >= 4 * len(played.block.rounds)
            yield played
            seconds, rounds = seconds + played.seconds, rounds + len(played.block.rounds)
            left = self._schedule.rounds_left * seconds / rounds
            # A block that may still grow costs far more a round than the later ones will.
            judged = seconds > (_LONG_TRIAL_SECONDS if growing else _TRIAL_SECONDS)
            if until_workers_pay and judged and left > _WORTH_WORKERS_SECONDS:
                return

    def _play_in(self, workers: Workers) -> Iterator[Played]:
        pending: set[Future[Played]] = set()
        try:
            while self._schedule.rounds_left or pending:
                # A second task in each queue keeps a worker busy while this process commits.
                while self._schedule.rounds_left and len(pending) < 2 * workers.count:
                    pending.add(workers.submit(self._next_task(workers.count)))
                finished, pending = wait(pending, return_when=FIRST_COMPLETED)
                for future in sorted(finished, key=lambda each: each.exception() is not None):
                    self._schedule.learn(future.result())
                    yield future.result()
        except BrokenExecutor as error:
            raise ArenaError(
                "a worker process died; the games stored so far are kept. If an agent crashed "
                "it, --isolate turns that into a forfeit"
            ) from error

    def _can_travel(self) -> bool:
        for entrant in self._entrants:
            try:
                cloudpickle.dumps(entrant)
            except Exception as error:
                notice(f"Using one core: {entrant.info.label} will not pickle ({describe(error)}).")
                return False
        return True

    def _next_task(self, workers: int) -> Task:
        pairing, rounds = self._schedule.take(workers)
        entrants = tuple(self._entrants[index] for index in pairing)
        run, openings = self._run, self._openings.of(rounds)
        return Task(self._source, pairing, entrants, run.limits, run.seed, rounds, openings)

    def _commit(self) -> None:
        if not self._unsaved:
            return
        logs: dict[str, str] = {}
        for key, text in itertools.chain.from_iterable(p.logs.items() for p in self._unsaved):
            logs[key] = logs.get(key, "") + text
        added = self._store.add(self._run, [played.block for played in self._unsaved], logs)
        self._unsaved = []
        registry().ask("arena_games_finished", run=self._run.name, games=_Lines(self._run, added))


class _Lines:
    """Builds lines only for a plugin that reads them, and again for the next plugin."""

    def __init__(self, run: Run, blocks: Sequence[Block]) -> None:
        self._run, self._blocks = run, blocks

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for block in self._blocks:
            yield from block.lines(self._run)
