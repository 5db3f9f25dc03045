"""What every schedule has in common."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from arena.engine.chance import text_key
from arena.errors import InputError
from arena.results.rounds import chunks
from arena.results.scoreboard import Scoreboard
from arena.store.run import Fixture, Run, Wave
from arena.store.runs import Store


class Schedule(ABC):
    """It may depend only on the run and its finished games, so that timing changes no game.

    A run that is continued is scheduled again from the start, and plays only what is not stored.
    """

    stops_early = False
    """Whether `rounds_needed` may end a wave. Its groups then advance round by round together."""

    def __init__(self, store: Store, stored: Run | None = None) -> None:
        self.store, self._stored = store, stored

    @abstractmethod
    def next_wave(self, run: Run) -> Wave:
        """Called once every game of `run.waves` is stored. An empty wave ends the run."""

    @abstractmethod
    def expected_games(self, run: Run) -> int:
        """About how many the whole run will have. It is asked before any wave is planned, too."""

    def check(self, run: Run) -> None:  # noqa: B027
        """Raises `InputError` if it does not suit the run. Nothing has been stored yet."""

    def rounds_needed(self, run: Run) -> int | None:
        """If the rounds stored so far show that the run can stop, how many of them it took."""
        return None

    def advance(self, run: Run) -> Run:
        """`run` with its waves up to the first that is unfinished, or with all of them."""
        while not (missing := self.store.missing(run)) and (wave := self.next_wave(run)):
            run = replace(run, waves=[*run.waves, wave])
        run = replace(run, games_to_come=self.games_to_come(run) if missing else 0)
        if (stop := self.rounds_needed(run)) is None:
            return run
        # How far play had run ahead depends on timing, so those games do not count.
        waves = [
            [f._replace(stop=min(f.stop, stop)) for f in w if f.start < stop] for w in run.waves
        ]
        return replace(run, waves=waves)

    def games_to_come(self, run: Run) -> int:
        """About how many there are in the waves that are not yet planned."""
        return max(0, self.expected_games(run) - run.planned_games)

    def stored_fixtures(self, run: Run) -> Wave:
        """Those that the run had when this command began, if all their members are still in it."""
        if (stored := self._stored) is None:
            return []
        index = {label: index for index, label in enumerate(run.labels)}
        return [
            fixture._replace(group=tuple(index[label] for label in labels))
            for wave in stored.waves
            for fixture in wave
            if index.keys() >= {*(labels := stored.seated(fixture.group))}
        ]


class RatedSchedule(Schedule):
    """Pairs entrants by their results so far, so each meets its own selection of rivals.

    No two groups share a round. If they did, a game that repeats an earlier one would be in
    other company each time, and its round would pass for new evidence.
    """

    _board: Scoreboard | None = None
    _waves_counted = 0

    def check(self, run: Run) -> None:
        size, name = run.game.group_size, f"--schedule {run.schedule}"
        if size == 1:
            raise InputError(f"{name} pairs rivals, and in {run.game.label} no agents meet")
        if run.by_score:
            raise InputError(
                f"{name} gives agents different rivals, so their mean scores cannot be compared; "
                "use a round robin, or --rank wins"
            )
        if len(run.entrants) < size:
            raise InputError(f"{name} needs an agent for each of the {size} seats")

    def scoreboard(self, run: Run) -> Scoreboard:
        """Only the waves that are new since the last call are read."""
        self._board = self._board or Scoreboard(len(run.entrants))
        if waves := run.waves[self._waves_counted :]:
            recent, self._waves_counted = replace(run, waves=waves), len(run.waves)
            for chunk in chunks(self.store, recent):
                results = (each.points() for each in chunk.comparisons())
                self._board.add(np.array(recent.rivals), results)
        return self._board


def drawn_order(run: Run) -> list[int]:
    """The entrants shuffled by the seed, so that the order of the arguments changes no game."""
    return sorted(range(len(run.entrants)), key=lambda i: text_key("draw", run.seed, run.labels[i]))


def in_new_rounds(run: Run, groups: list[tuple[list[int], int]]) -> Wave:
    """Fixtures for these members and numbers of rounds, seated by lot, after all planned so far."""
    wave, start = [], run.round_count
    for members, rounds in groups:
        labels = [run.labels[index] for index in members]
        labels.sort(key=lambda label: text_key("seat", run.seed, start, label))
        wave.append(Fixture(run.group_of(labels), start, start + rounds))
        start += rounds
    return wave
