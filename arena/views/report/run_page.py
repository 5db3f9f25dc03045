"""Gathers everything that a run's page shows."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from arena.engine.game import Game
from arena.results.agents import Failure
from arena.results.bracket import Match, stage_name
from arena.results.formats import records_by_rival
from arena.results.mistakes import MistakeCount
from arena.results.result import Knockout, ordered_summary
from arena.store.run import EntrantVersion, Run
from arena.store.runs import Store
from arena.terminal import shell_words
from arena.views.moments import Line
from arena.views.report.anonymous import Reader, unseeded
from arena.views.report.charts import Axis, Bins, Distribution
from arena.views.report.details import RunDetails
from arena.views.report.names import split_names
from arena.views.report.page import render
from arena.views.report.paths import PathShortener
from arena.views.report.replays import ReplayMaker
from arena.views.report.script_data import script_data
from arena.views.report.standings import (
    Ranking,
    Row,
    build_ranking,
    find_cycles,
    rating_axis,
    score_axis,
)

_LOG_SHOWN = 4000  # Characters.
_LABEL_HEIGHT = 9  # Percent of a plot's height.


class RunSummary:
    """What all of a run's pages have in common."""

    def __init__(self, store: Store, run: Run, load_game: Callable[[], Game]) -> None:
        self.run = run
        self.result, order = ordered_summary(store, run)
        self.ranking = build_ranking(run, self.result, order)
        self.details = RunDetails(store, run)
        self.logs = store.logs(run)
        self.replay_maker = ReplayMaker(store, run, self.details, self.ranking, load_game)


class RunPage:
    """`run.html` reads this as `page`. An `anonymous` one is of an anonymous copy of the run."""

    def __init__(
        self,
        summary: RunSummary,
        replays: int | None,
        anonymous: bool = False,
        reader: Reader | None = None,
    ) -> None:
        self.run, self.result, self.ranking = summary.run, summary.result, summary.ranking
        self.details, self.anonymous, self.reader = summary.details, anonymous, reader
        self.rating_axis, self.score_axis = rating_axis(self.ranking), score_axis(self.ranking)
        self.records = records_by_rival(self.result)
        self.cycles = find_cycles(self.result)
        self.names = split_names(self.run.labels)
        self.own = self.rows[reader.pseudonym] if reader else None
        agent = self.own.index if self.own else None
        self.replays = summary.replay_maker.make(replays, agent, self._forfeit_detail)
        logs = {reader.pseudonym: reader.censor(reader.log)} if reader else summary.logs
        self.logs = {label: _log_start(log) for label, log in logs.items()}
        self.replay_command = "" if anonymous else shell_words("arena", "replay", self.run.name)

    def html(self, shorten: PathShortener) -> str:
        data = script_data(self.result, self.ranking, self.details, self.replays)
        data["replayCommand"] = self.replay_command
        return render("run.html", shorten, page=self, data=data)

    def entrant(self, row: Row) -> EntrantVersion | None:
        """Its real name and spec, if this page may show them."""
        if self.reader and row is self.own:
            return self.reader.entrant
        return None if self.anonymous else row.entrant

    def failures(self, row: Row) -> list[Failure]:
        failures = self.details.agent_totals.failures(row.label) if self.entrant(row) else []
        return [replace(each, detail=self._censor(each.detail)) for each in failures]

    def watchable(self, numbers: list[int]) -> list[str]:
        """The ids of those of these games that the page holds."""
        ids = {pick.number: replay.line["id"] for pick, replay in self.replays.shown}
        slots = self.replays.boards.slots if self.replays.boards else {}
        return [ids.get(n) or self.details.id_of(n) for n in numbers if n in ids or n in slots]

    def _forfeit_detail(self, line: Line) -> str:
        forfeits = line.get("forfeits") or [{"seat": line["culprit"], "detail": line["detail"]}]
        for forfeit in forfeits if line["culprits"] else ():
            if self.entrant(self.rows[line["players"][forfeit["seat"]]]):
                return self._censor(forfeit["detail"])
        return ""

    def _censor(self, text: str) -> str:
        return self.reader.censor(text) if self.reader else text

    @cached_property
    def bracket(self) -> dict[str, list[Match]]:
        """A knockout's matches, by the name of their stage."""
        stages = self.result.bracket if isinstance(self.result, Knockout) else []
        return {stage_name(each): each for each in (unseeded(stages) if self.anonymous else stages)}

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.label: row for row in self.ranking}

    @cached_property
    def mistake_counts(self) -> list[tuple[Row, MistakeCount]]:
        """Empty unless the run has been analysed."""
        counts = ((row, self.details.mistake_totals.count(row.label)) for row in self.ranking)
        return [(row, count) for row, count in counts if count]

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
    def move_times(self) -> list[tuple[Row, float, float]]:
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
    def baselines(self) -> Ranking:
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
