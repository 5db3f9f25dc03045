"""Schedules that are settled before the first game: round robin, gauntlet and `compare`."""

import itertools

from arena.results.comparison import SequentialComparison
from arena.store.run import Fixture, Run, Wave
from arena.tournament.schedules.balanced import balanced_fixtures
from arena.tournament.schedules.base import Schedule


class RoundRobin(Schedule):
    """Every pair plays the same rounds; in a gauntlet, every pair that holds a challenger.

    With one player, everyone plays to be compared. With three or more, groups are balanced.
    """

    def next_wave(self, run: Run) -> Wave:
        size = run.game.group_size
        if run.waves:
            return []
        if size > 2:
            return balanced_fixtures(run)
        # By label, so that the order of a command's arguments changes no game.
        order = sorted(range(len(run.entrants)), key=run.labels.__getitem__)
        return [
            Fixture(group, 0, run.rounds)
            for group in itertools.combinations(order, size)
            if size == 1 or not run.gauntlet or run.has_challenger(group)
        ]

    def expected_games(self, run: Run) -> int:
        size, agents = run.game.group_size, len(run.entrants)
        if size > 2:
            return run.rounds * max(size, len(run.gauntlet) or agents)
        return len(self.next_wave(run)) * run.rounds * size

    def games_to_come(self, run: Run) -> int:
        return 0


class Sequential(RoundRobin):
    """`compare`: two entrants play until a sequential test decides, or `run.rounds` run out.

    With three or more seats they do not meet. Each plays among the run's other entrants.
    """

    stops_early = True
    _test: SequentialComparison | None = None

    def next_wave(self, run: Run) -> Wave:
        if run.waves or run.game.group_size < 3:
            return super().next_wave(run)
        rivals = [*itertools.islice(itertools.cycle(run.labels[2:]), run.game.group_size - 1)]
        return [Fixture(run.group_of([each, *rivals]), 0, run.rounds) for each in run.labels[:2]]

    def rounds_needed(self, run: Run) -> int | None:
        if self._test is None or self._test.run.id != run.id:
            self._test = SequentialComparison(self.store, run)
        return self._test.rounds if self._test.has_ended() else None
