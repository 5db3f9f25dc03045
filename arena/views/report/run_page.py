"""Gathers everything that a run's page shows."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from arena.engine.game import Game
from arena.engine.records import ENDINGS
from arena.results.bracket import Match, stage_name
from arena.results.formats import SEAT_NAMES, records_by_rival
from arena.results.result import Knockout, Result, ordered_summary
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import shell_words
from arena.views.report.charts import Axis, Bins, Distribution
from arena.views.report.details import RunDetails
from arena.views.report.page import render
from arena.views.report.paths import PathShortener
from arena.views.report.replays import Replays, make_replays
from arena.views.report.standings import Ranking, Row, build_ranking, find_cycles

_LOG_SHOWN = 4000  # Characters.
_LABEL_HEIGHT = 9  # Percent of a plot's height.


class RunPage:
    """`run.html` reads this as `page`."""

    def __init__(self, store: Store, run: Run, replays: int, load_game: Callable[[], Game]) -> None:
        self.run = run
        self.result, order = ordered_summary(store, run)
        self.ranking = build_ranking(run, self.result, order)
        self.records = records_by_rival(self.result)
        self.cycles = find_cycles(self.result)
        self.details = RunDetails(store, run)
        self.replays = make_replays(store, run, self.details, self.ranking, replays, load_game)
        self.logs = {label: _log_start(log) for label, log in store.logs(run).items()}
        self.replay_command = shell_words("arena", "replay", run.name)

    def html(self, project: Path) -> str:
        specs = [self.run.game.file or "", *(entrant.spec for entrant in self.run.entrants)]
        data = script_data(
            self.result, self.ranking, self.details, self.replays, self.replay_command
        )
        return render("run.html", PathShortener(project, specs), page=self, data=data)

    @cached_property
    def bracket(self) -> dict[str, list[Match]]:
        """A knockout's matches, by the name of their stage."""
        stages = self.result.bracket if isinstance(self.result, Knockout) else []
        return {stage_name(stage): stage for stage in stages}

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.label: row for row in self.ranking}

    @cached_property
    def rating_axis(self) -> Axis:
        """A clean sweep's interval is all but open-ended, and may not squeeze the others."""
        standings = [each for each in self.result.standings if not each.never_moved]
        ratings = Axis.around([each.rating for each in standings], margin=0)
        ends = Axis.around(end for s in standings for end in (s.rating_low, s.rating_high))
        room = max(400, (ratings.high - ratings.low) / 5)
        return Axis(max(ends.low, ratings.low - room), min(ends.high, ratings.high + room))

    @cached_property
    def score_axis(self) -> Axis:
        return Axis.around(
            end for row in self.ranking for end in row.score_interval or [row.standing.mean_score]
        )

    @cached_property
    def lengths(self) -> tuple[Axis, Distribution]:
        lengths, counts = np.array(list(self.details.lengths.items())).T
        bins = Bins.covering(lengths)
        return bins.axis, Distribution.of(lengths, bins, counts)

    @cached_property
    def scores(self) -> tuple[Axis, list[tuple[Row, Distribution]]]:
        """Each agent's scores in a one-player game, over the same bins."""
        played = [(r, self.details.scores(r.index)) for r in self.ranking if r.standing.games]
        bins = Bins.covering(np.concatenate([scores for _, scores in played]))
        return bins.axis, [(row, Distribution.of(scores, bins)) for row, scores in played]

    @cached_property
    def stats(self) -> dict[str, Axis]:
        means = defaultdict(list)
        for standing in self.result.standings:
            for name, mean in standing.stats.items():
                means[name].append(mean)
        return {name: Axis.around([0, *values], margin=0) for name, values in means.items()}

    @cached_property
    def paces(self) -> list[tuple[Row, float, float]]:
        """Seconds a move, slowest first, each with its place on a logarithmic axis."""
        timed = [
            (row, self.details.agent_totals.seconds_per_move(row.label)) for row in self.ranking
        ]
        paces = sorted(((r, pace) for r, pace in timed if pace), key=lambda pair: -pair[1])
        powers = [math.log10(pace) for _, pace in paces]
        # At least a factor of ten wide, so that like agents look alike.
        axis = Axis.around([*powers, max(powers, default=0) - 1])
        return [(row, pace, axis.place(math.log10(pace))) for row, pace in paces]

    @cached_property
    def snapshots(self) -> dict[str, Ranking]:
        """By model, those with more than one snapshot in the run, earliest first."""
        found = defaultdict(list)
        for row in self.ranking:
            if (training := row.entrant.training) and training.snapshot and self.result.rated:
                found[training.model].append((training.steps, row.rank, row))
        return {name: [r for *_, r in sorted(all_)] for name, all_ in found.items() if all_[1:]}

    @cached_property
    def yardsticks(self) -> Ranking:
        """Agents to draw behind the snapshots, far enough apart for their names to be read."""
        found: Ranking = []
        places: list[float] = []
        for row in self.ranking:
            place = self.rating_axis.place(row.standing.rating or 0)
            snapshot = row.entrant.training and row.entrant.training.snapshot
            if not snapshot and all(abs(place - other) > _LABEL_HEIGHT for other in places):
                found.append(row)
                places.append(place)
        return found

    @cached_property
    def learners(self) -> Ranking:
        """Those with a learning curve, and of a model that entered twice only the higher."""
        found: dict[str, Row] = {}
        for row in self.ranking:
            if row.entrant.training and row.entrant.training.curve:
                found.setdefault(row.entrant.training.model + row.entrant.origin, row)
        return list(found.values())


def _log_start(log: str) -> str:
    """Cut between lines where possible, so that no path is left half shortened."""
    if len(log) <= _LOG_SHOWN:
        return log
    start = log[:_LOG_SHOWN]
    return (start.rpartition("\n")[0] or start) + "\n…"


def script_data(
    result: Result, ranking: Ranking, details: RunDetails, replays: Replays, replay_command: str
) -> dict[str, Any]:
    by_label = {row.label: row.rank for row in ranking}
    by_index = {row.index: row.rank for row in ranking}
    listings = [
        {"seats": [by_index[index] for index in group], **vars(listing)}
        for group, listing in details.listings.items()
    ]
    return {
        "groupSize": result.group_size,
        "seatNames": SEAT_NAMES,
        "games": result.games,
        "agents": list(by_label),
        "endings": ENDINGS,
        "records": {
            f"{by_label[each.a]}-{by_label[each.b]}": (each.wins, each.draws, each.losses)
            for each in result.pairings
        },
        "listings": listings,
        "replayCommand": replay_command,
        "replays": {
            pick.number: {
                "why": pick.why,
                "players": replay.line["players"],
                "detail": replay.line["detail"],
                "gaps": replay.gaps,
                "secondsPerFrame": replay.seconds_per_frame,
                "frames": [vars(frame) for frame in replay.frames],
            }
            for pick, replay in replays.shown
        },
        "canvas": replays.canvas,
    }
