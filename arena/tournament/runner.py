"""Plays a run's missing games, and commits them as they finish."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

import cloudpickle

from arena.errors import ArenaError, describe
from arena.project.games import GameSource
from arena.referee.openings import Openings
from arena.roster.recipes import Entrant
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, progress_bar
from arena.tournament.clerk import COMMIT_SECONDS, Clerk
from arena.tournament.schedule import MAX_MOVES, Schedule
from arena.tournament.stage import Played, Stage, Task
from arena.tournament.workers import LocalWorkers, Workers

_TRIAL_SECONDS = 0.5  # Play this long here before judging whether workers would pay.
_LONG_TRIAL_SECONDS = 2.0
_WORTH_WORKERS_SECONDS = 4.0  # Starting them takes about two.

Arrivals = Generator[list[Played], None, None]
"""Blocks as they finish; closing it abandons the rest."""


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
        self._open_ended = run.question is not None
        self._schedule = Schedule(store.missing(run), in_step=self._open_ended)

    def play(self, jobs: int, cluster: Workers | None, enough: Callable[[], bool]) -> None:
        """Play until nothing is missing, or until `enough`, asked after each commit, says so."""
        total = self._run.planned_games
        done = total - self._schedule.rounds_left * self._run.game.players
        if not self._schedule.rounds_left or enough():
            notice(f"'{self._run.name}' has all its games, so there is nothing to play.")
            return
        if done:
            notice(f"Resuming '{self._run.name}': {self._count(done)} are already stored.")
        for index, entrant in enumerate(self._entrants if self._run.game.players == 1 else ()):
            if (size := self._stage.first_block_size(entrant, self._run.limits, MAX_MOVES)) > 1:
                self._schedule.begin_with(index, size)
        arrivals = self._play_in(cluster) if cluster else self._play_locally(jobs)
        clerk = Clerk(self._store, self._run)
        with progress_bar() as bar, contextlib.closing(arrivals), contextlib.closing(clerk):
            length = None if self._open_ended else total
            task = bar.add_task(self._run.name, total=length, completed=done, status="")
            for arrived in arrivals:
                if clerk.take(arrived, may_lag=not self._open_ended) and enough():
                    return
                done += sum(len(played.block.games) for played in arrived)
                bar.update(task, completed=done, status=self._count(done))

    def _count(self, done: int) -> str:
        limit = "at most " if self._open_ended else ""
        return f"{done:,} of {limit}{self._run.planned_games:,} games"

    def _play_locally(self, jobs: int) -> Arrivals:
        yield from self._play_here(until_workers_pay=jobs > 1)
        if self._schedule.rounds_left > 1 and self._can_travel():
            with contextlib.closing(LocalWorkers(min(jobs, self._schedule.rounds_left))) as workers:
                yield from self._play_in(workers)
        yield from self._play_here(until_workers_pay=False)

    def _play_here(self, until_workers_pay: bool) -> Arrivals:
        spent = judged_at = 0.0
        while self._schedule.rounds_left:
            played = self._stage.play(self._next_task())
            growing = self._schedule.learn(played) >= 4 * len(played.block.rounds)
            yield [played]
            spent += played.seconds
            # A block that may still grow costs far more a round than the later ones will.
            trial = _LONG_TRIAL_SECONDS if growing else _TRIAL_SECONDS
            if until_workers_pay and spent - judged_at > trial:
                judged_at, left = spent, self._schedule.seconds_left()
                # A comparison's cap says little; one that has gone on long is likely to go on.
                if (min(left, 2 * spent) if self._open_ended else left) > _WORTH_WORKERS_SECONDS:
                    return

    def _play_in(self, workers: Workers) -> Arrivals:
        self._stage.close()
        self._schedule.share_among(workers.count)
        pending: set[Future[Played]] = set()
        try:
            while self._schedule.rounds_left or pending:
                # A second task in each queue keeps a worker busy while this process commits.
                # A long one would only be cut to a stale size, and left to one worker at the end.
                room = workers.count * (1 if self._schedule.blocks_are_long else 2)
                while self._schedule.rounds_left and len(pending) < room:
                    pending.add(workers.submit(self._next_task()))
                # The timeout lets what has arrived be committed while slow blocks play on.
                finished, pending = wait(pending, COMMIT_SECONDS, FIRST_COMPLETED)
                arrived = [future.result() for future in finished if not future.exception()]
                for played in arrived:
                    self._schedule.learn(played)
                yield arrived
                for future in finished:
                    future.result()  # A failure is raised only now, with the rest in safety.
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

    def _next_task(self) -> Task:
        pairing, rounds = self._schedule.take()
        entrants = tuple(self._entrants[index] for index in pairing)
        run, openings = self._run, self._openings.of(rounds)
        return Task(self._source, pairing, entrants, run.limits, run.seed, rounds, openings)
