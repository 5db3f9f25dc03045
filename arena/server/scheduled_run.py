"""An ordinary run, played a task at a time in between a ladder's own games."""

from collections.abc import Sequence
from dataclasses import replace

from arena.engine.game import Game
from arena.engine.openings import Openings
from arena.engine.seeds import Purpose
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.store.run import EntrantVersion, Group, Run
from arena.store.runs import Store
from arena.tournament.dispatch import BlockQueue
from arena.tournament.schedules import SCHEDULES
from arena.tournament.workers import Played, Task

_MOST_FAILURES = 5


class TaskMaker:
    def __init__(self, run: Run, source: GameSource, game: Game) -> None:
        self._source, self._limits, self._seed = source, run.limits, run.seed
        self._openings = Openings(game, run.opening_plies, run.seed, Purpose.MATCH, run.openings)

    def make(self, group: Group, entrants: Sequence[Entrant], rounds: range) -> Task:
        members, openings = tuple(entrants[index] for index in group), self._openings.of(rounds)
        return Task(self._source, group, members, self._limits, self._seed, rounds, openings)


class ScheduledRun:
    def __init__(
        self, store: Store, run: Run, entrants: Sequence[Entrant], source: GameSource, game: Game
    ) -> None:
        """`run` is stored already, and goes on from whatever games it has."""
        self.store, self.run, self.entrants = store, replace(run, waves=[]), entrants
        self.in_flight = self._failures = 0
        self._tasks = TaskMaker(run, source, game)
        self._schedule = SCHEDULES[run.schedule](store)
        self._queue = BlockQueue(in_step=self._schedule.stops_early)
        self._advance()

    @property
    def has_ended(self) -> bool:
        return not self.in_flight and (self.gave_up or not self._queue.rounds_left)

    @property
    def gave_up(self) -> bool:
        return self._failures >= _MOST_FAILURES

    def next_task(self) -> Task | None:
        if self.gave_up or not self._queue.rounds_left:
            return None
        self.in_flight += 1
        group, rounds = self._queue.take()
        return self._tasks.make(group, self.entrants, rounds)

    def take(self, task: Task, played: Played, versions: list[EntrantVersion]) -> None:
        self.store.add(self.run, [played.block], played.logs)
        self._queue.learn(played)
        self._end_task()

    def fail(self, task: Task) -> None:
        self._failures += 1
        self._end_task()

    def _end_task(self) -> None:
        self.in_flight -= 1
        if not self.in_flight:
            self._advance()

    def _advance(self) -> None:
        before, self.run = self.run, self._schedule.advance(self.run)
        if self.run != before:
            self.store.save(self.run)
        self._queue.fill(self.store.missing(self.run))
