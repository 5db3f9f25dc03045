"""Plays the games that a run's schedule asks for, and commits them as they finish."""

import contextlib
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field

import cloudpickle

from arena.engine.openings import Openings
from arena.errors import ArenaError, describe
from arena.loading.agents import LoadedAgents
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.store.run import Group, Run
from arena.terminal import notice, notice_once, progress_bar
from arena.tournament.dispatch import BlockQueue, first_block_size
from arena.tournament.newcomers import Newcomers
from arena.tournament.schedules.base import Schedule
from arena.tournament.versions import Versions
from arena.tournament.workers import LocalWorkers, Played, Task, Workers, play_task
from arena.tournament.writer import COMMIT_SECONDS, BlockWriter

_SAMPLE_SECONDS = 0.5  # Play this long here before judging whether workers would pay.
_LONG_SAMPLE_SECONDS = 2.0
_WORTH_WORKERS_SECONDS = 4.0  # Starting them takes about two.

Arrivals = Generator[list[Played], None, None]
"""Blocks as they finish; closing it abandons the rest."""


@dataclass
class Runner:
    schedule: Schedule
    run: Run
    source: GameSource
    loaded: LoadedAgents
    entrants: Sequence[Entrant]
    versions: Versions
    openings: Openings
    jobs: int
    workers: Workers | None
    """A cluster, or processes on this machine once they are worth starting."""
    _queue: BlockQueue = field(init=False)
    _newcomers: Newcomers = field(init=False)
    _spent: float = 0.0
    """Seconds of play in this process."""
    _judged_at: float = 0.0

    def play(self) -> Run:
        """Play wave after wave until the schedule ends the run."""
        store, name = self.schedule.store, self.run.name
        if not (missing := store.missing(self.run)):
            notice(f"'{name}' has all its games, so there is nothing to play.")
        elif done := store.count_games(self.run):
            notice(f"Resuming '{name}': {self._count(done)} are already stored.")
        self._queue = BlockQueue(in_step=self.schedule.stops_early)
        self._newcomers = Newcomers(self.entrants)
        with contextlib.ExitStack() as stack:
            stack.callback(self._store_outputs)
            # With one round there is no progress to show, and a bar is slow to import.
            is_brief = self._expected_games == self.run.game.group_size
            show = (lambda _: None) if is_brief else stack.enter_context(self._progress())
            while missing:
                self._queue.fill(missing)
                self._play_wave(stack, show)
                before, self.run = self.run, self.schedule.advance(self.run)
                if self.run == before:
                    break
                store.save(self.run)
                missing = store.missing(self.run)
        return self.run

    def _store_outputs(self) -> None:
        if updates := self.versions.programs_outputs():
            self.schedule.store.add(self.run, [], {}, updates)

    def _play_wave(self, stack: contextlib.ExitStack, show: Callable[[int], None]) -> None:
        run, stops_early = self.run, self.schedule.stops_early
        done = run.planned_games - self._queue.rounds_left * run.game.group_size
        arrivals = self._arrivals(stack)
        writer = BlockWriter(self.schedule.store, run, self.versions)
        with contextlib.closing(arrivals), contextlib.closing(writer):
            show(done)
            for arrived in arrivals:
                stored = writer.take(arrived, may_lag=not stops_early)
                if stored and self.schedule.rounds_needed(run) is not None:
                    return
                done += sum(len(played.block.games) for played in arrived)
                show(done)

    @contextlib.contextmanager
    def _progress(self) -> Iterator[Callable[[int], None]]:
        def show(done: int) -> None:
            total = None if self.schedule.stops_early else self._expected_games
            bar.update(task, total=total, completed=done, status=self._count(done))

        with progress_bar() as bar:
            task = bar.add_task(self.run.name, total=None, status="")
            yield show

    @property
    def _expected_games(self) -> int:
        return self.run.planned_games + self.run.games_to_come

    def _count(self, done: int) -> str:
        limit = "at most " if self.schedule.stops_early else ""
        return f"{done:,} of {limit}{self._expected_games:,} games"

    def _arrivals(self, stack: contextlib.ExitStack) -> Arrivals:
        self._size_first_blocks()
        if self.workers is None:
            yield from self._play_here(until_workers_pay=self.jobs > 1)
            if self._queue.rounds_left > 1 and self._can_travel():
                rounds = self._queue.rounds_left + self._rounds_to_come
                for_bots = not all(entrant.recipe.in_process for entrant in self.entrants)
                self.workers = LocalWorkers(min(self.jobs, rounds), for_bots)
                stack.callback(self.workers.close)
                self._queue.lead_with(self._newcomers.entrants())
        yield from self._play_in(self.workers) if self.workers else self._play_here(False)

    @property
    def _rounds_to_come(self) -> int:
        return self.run.games_to_come // self.run.game.group_size

    def _size_first_blocks(self) -> None:
        for index, entrant in enumerate(self.entrants):
            if self.run.game.players == 1 and entrant.recipe.in_process:
                with contextlib.redirect_stdout(sys.stderr):
                    agent = self.loaded.agent(entrant, self.run.limits)
                    if (size := first_block_size(self.loaded.game, agent)) > 1:
                        self._queue.begin_with(index, size)

    def _play_here(self, until_workers_pay: bool) -> Arrivals:
        while self._queue.rounds_left:
            played = play_task(self._task(*self._queue.take()), self.loaded)
            size, rounds = self._queue.learn(played), played.block.rounds
            growing = min(size, self.run.rounds) >= 4 * len(rounds)
            yield [played]
            self._spent += played.seconds
            self._newcomers.note(played.block.group)
            if until_workers_pay and self._newcomers.need_workers():
                return
            # A block that may still grow costs far more a round than the later ones will.
            sample = _LONG_SAMPLE_SECONDS if growing else _SAMPLE_SECONDS
            if until_workers_pay and self._spent - self._judged_at > sample:
                self._judged_at, left = self._spent, self._queue.seconds_left(self._rounds_to_come)
                # A comparison's cap says little; one that has gone on long is likely to go on.
                left = min(left, 2 * self._spent) if self.schedule.stops_early else left
                if left > _WORTH_WORKERS_SECONDS:
                    return

    def _play_in(self, workers: Workers) -> Arrivals:
        self.loaded.close()
        self._queue.share_among(workers.count)
        pending: set[Future[list[Played]]] = set()
        try:
            while self._queue.rounds_left or pending:
                # A second task in each queue keeps a worker busy while this process commits.
                # A long one would only be cut to a stale size, and left to one worker at the end.
                room = workers.count * (1 if self._queue.blocks_are_long else 2)
                while self._queue.rounds_left and len(pending) < room:
                    blocks = self._queue.take_several(workers.count)
                    pending.add(workers.submit_all([self._task(*block) for block in blocks]))
                # The timeout lets what has arrived be committed while slow blocks play on.
                finished, pending = wait(pending, COMMIT_SECONDS, FIRST_COMPLETED)
                arrived = [each for f in finished if not f.exception() for each in f.result()]
                for played in arrived:
                    self._queue.learn(played)
                    for topic, text in played.notices.items():
                        notice_once(text, topic)
                yield arrived
                for future in finished:
                    future.result()  # A failure is raised only now, with the rest in safety.
        except BrokenExecutor as error:
            raise ArenaError(
                "a worker process died; the games stored so far are kept. If an agent crashed "
                "it, --isolate turns that into a forfeit"
            ) from error

    def _can_travel(self) -> bool:
        for entrant in self.entrants:
            try:
                cloudpickle.dumps(entrant)
            except Exception as error:
                notice(f"Using one core: {entrant.info.label} will not pickle ({describe(error)}).")
                return False
        return True

    def _task(self, group: Group, rounds: range) -> Task:
        entrants = tuple(self.entrants[index] for index in group)
        run, openings = self.run, self.openings.of(rounds)
        return Task(self.source, group, entrants, run.limits, run.seed, rounds, openings)
