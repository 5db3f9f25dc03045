"""Who plays whom. A schedule names the next wave of games from the results of those before."""

import itertools
from abc import ABC, abstractmethod
from dataclasses import replace

from arena.results.comparison import SequentialComparison
from arena.store.run import Fixture, Run, Wave
from arena.store.runs import Store


class Schedule(ABC):
    """It may depend only on the run and its finished games, so that timing changes no game.

    A run that is continued is scheduled again from the start, and plays only what is not stored.
    """

    stops_early = False
    """Whether `rounds_needed` may end a wave. Its groups then advance round by round together."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @abstractmethod
    def next_wave(self, run: Run) -> Wave:
        """Called once every game of `run.waves` is stored. An empty wave ends the run."""

    def rounds_needed(self, run: Run) -> int | None:
        """If the rounds stored so far show that the run can stop, how many of them it took."""
        return None

    def advance(self, run: Run) -> Run:
        """`run` with its waves up to the first that is unfinished, or with all of them."""
        while not self.store.missing(run) and (wave := self.next_wave(run)):
            run = replace(run, waves=[*run.waves, wave])
        if (stop := self.rounds_needed(run)) is None:
            return run
        # How far play had run ahead depends on timing, so those games do not count.
        waves = [
            [f._replace(stop=min(f.stop, stop)) for f in w if f.start < stop] for w in run.waves
        ]
        return replace(run, waves=waves)


class RoundRobin(Schedule):
    """Every group plays the same rounds."""

    def next_wave(self, run: Run) -> Wave:
        if run.waves:
            return []
        # By label, so that the order of a command's arguments changes no game.
        order = sorted(range(len(run.entrants)), key=run.labels.__getitem__)
        groups = itertools.combinations(order, run.game.players)
        return [Fixture(group, 0, run.rounds) for group in groups]


class Gauntlet(RoundRobin):
    """Only the groups that hold a challenger. With one player, everyone plays to be compared."""

    def next_wave(self, run: Run) -> Wave:
        wave = super().next_wave(run)
        return [each for each in wave if run.game.players == 1 or run.has_challenger(each.group)]


class Sequential(RoundRobin):
    """`compare`: two entrants play until a sequential test decides, or `run.rounds` run out."""

    stops_early = True
    _test: SequentialComparison | None = None

    def rounds_needed(self, run: Run) -> int | None:
        if self._test is None or self._test.run.id != run.id:
            self._test = SequentialComparison(self.store, run)
        return self._test.rounds if self._test.has_ended() else None


SCHEDULES: dict[str, type[Schedule]] = {
    "round-robin": RoundRobin,
    "gauntlet": Gauntlet,
    "sequential": Sequential,
}
