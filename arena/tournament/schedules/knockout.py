"""Single elimination. `results/bracket.py` has the draw, and decides each match."""

from arena.errors import InputError
from arena.results.bracket import bracket_of
from arena.store.run import Fixture, Run, Wave
from arena.tournament.schedules.base import Schedule


class Knockout(Schedule):
    def check(self, run: Run) -> None:
        if run.game.group_size != 2:
            raise InputError(
                f"--schedule knockout needs a game of two rivals, and {run.game.label} is not one"
            )

    def expected_games(self, run: Run) -> int:
        tie_breaks = run.planned_games - 2 * run.rounds * len(run.plan)
        return 2 * run.rounds * (len(run.entrants) - 1) + tie_breaks

    def next_wave(self, run: Run) -> Wave:
        """A new stage's matches, or else one more round for each match that is level."""
        wave = []
        for match in bracket_of(self.store, run)[-1]:
            if match.winner is None and match.b is not None:
                played = match.games // 2
                group = run.group_of([match.a, match.b])
                wave.append(Fixture(group, played, max(run.rounds, played + 1)))
        return wave
