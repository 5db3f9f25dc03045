"""Gathers everything that a run's page shows."""

import math
import shlex
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from arena.engine.game import Game
from arena.reports.charts import Axis, Bins, Distribution
from arena.reports.cycles import find_cycles
from arena.reports.ladder import Ladder, Rung, build_ladder
from arena.reports.page import render
from arena.reports.paths import PathShortener
from arena.reports.replays import make_replays
from arena.reports.script_data import script_data
from arena.reports.survey import Survey
from arena.results.summary import rated_summary
from arena.results.tables import records_by_rival
from arena.store.run import Run
from arena.store.runs import Store

_LOG_SHOWN = 4000  # Characters.
_LABEL_HEIGHT = 9  # Percent of a plot's height.


class RunPage:
    """`run.html` reads this as `page`."""

    def __init__(self, store: Store, run: Run, replays: int, load_game: Callable[[], Game]) -> None:
        self.run = run
        self.result, ratings = rated_summary(store, run)
        self.ladder = build_ladder(run, self.result, ratings)
        self.records = records_by_rival(self.result)
        self.cycles = find_cycles(self.result)
        self.survey = Survey(store, run)
        self.replays = make_replays(store, run, self.survey, self.ladder, replays, load_game)
        self.logs = {each.label: _log_start(store.log(run, each.key)) for each in run.entrants}
        self.replay_command = shlex.join(["arena", "replay", run.name])

    def html(self, project: Path) -> str:
        specs = [self.run.game.file or "", *(entrant.spec for entrant in self.run.entrants)]
        data = script_data(self.result, self.ladder, self.survey, self.replays, self.replay_command)
        return render("run.html", PathShortener(project, specs), page=self, data=data)

    @cached_property
    def rating_axis(self) -> Axis:
        """A clean sweep's interval is all but open-ended, and may not squeeze the others."""
        standings = self.result.standings
        ratings = Axis.around([each.rating for each in standings], margin=0)
        ends = Axis.around(end for s in standings for end in (s.rating_low, s.rating_high))
        room = max(400, (ratings.high - ratings.low) / 5)
        return Axis(max(ends.low, ratings.low - room), min(ends.high, ratings.high + room))

    @cached_property
    def score_axis(self) -> Axis:
        return Axis.around(
            end for s in self.result.standings for end in (s.score_low, s.score_high)
        )

    @cached_property
    def lengths(self) -> tuple[Axis, Distribution]:
        lengths, counts = np.array(list(self.survey.lengths.items())).T
        bins = Bins.covering(lengths)
        return bins.axis, Distribution.of(lengths, bins, counts)

    @cached_property
    def scores(self) -> tuple[Axis, list[tuple[Rung, Distribution]]]:
        """Each agent's scores in a one-player game, over the same bins."""
        played = [(r, self.survey.scores(r.index)) for r in self.ladder if r.standing.games]
        bins = Bins.covering(np.concatenate([scores for _, scores in played]))
        return bins.axis, [(rung, Distribution.of(scores, bins)) for rung, scores in played]

    @cached_property
    def stats(self) -> dict[str, Axis]:
        means = defaultdict(list)
        for standing in self.result.standings:
            for name, mean in standing.stats.items():
                means[name].append(mean)
        return {name: Axis.around([0, *values], margin=0) for name, values in means.items()}

    @cached_property
    def paces(self) -> list[tuple[Rung, float, float]]:
        """Seconds a move, slowest first, each with its place on a logarithmic axis."""
        timed = [(rung, self.survey.conduct.seconds_per_move(rung.label)) for rung in self.ladder]
        paces = sorted(((r, pace) for r, pace in timed if pace), key=lambda pair: -pair[1])
        powers = [math.log10(pace) for _, pace in paces]
        # At least a factor of ten wide, so that like agents look alike.
        axis = Axis.around([*powers, max(powers, default=0) - 1])
        return [(rung, pace, axis.place(math.log10(pace))) for rung, pace in paces]

    @cached_property
    def snapshots(self) -> dict[str, Ladder]:
        """By model, those with more than one snapshot in the run, earliest first."""
        found = defaultdict(list)
        for rung in self.ladder:
            if (training := rung.entrant.training) and training.snapshot:
                found[training.model].append((training.steps, rung.rank, rung))
        return {name: [r for *_, r in sorted(all_)] for name, all_ in found.items() if all_[1:]}

    @cached_property
    def yardsticks(self) -> Ladder:
        """Agents to draw behind the snapshots, far enough apart for their names to be read."""
        found: Ladder = []
        places: list[float] = []
        for rung in self.ladder:
            place = self.rating_axis.place(rung.standing.rating or 0)
            snapshot = rung.entrant.training and rung.entrant.training.snapshot
            if not snapshot and all(abs(place - other) > _LABEL_HEIGHT for other in places):
                found.append(rung)
                places.append(place)
        return found

    @cached_property
    def learners(self) -> Ladder:
        """Those with a learning curve, and of a model that entered twice only the higher."""
        found: dict[str, Rung] = {}
        for rung in self.ladder:
            if rung.entrant.training and rung.entrant.training.curve:
                found.setdefault(rung.entrant.training.model + rung.entrant.origin, rung)
        return list(found.values())


def _log_start(log: str) -> str:
    """Cut between lines where possible, so that no path is left half shortened."""
    if len(log) <= _LOG_SHOWN:
        return log
    start = log[:_LOG_SHOWN]
    return (start.rpartition("\n")[0] or start) + "\n…"
