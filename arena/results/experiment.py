"""An experiment's figures, and what may be concluded from them."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from arena.engine.rules import Array
from arena.results.stats import across_seeds
from arena.results.stats.across_seeds import FEWEST_RUNS
from arena.store.experiments import StoredExperiment, StoredLearner
from arena.text import Table, number, one_line, table_text

FAIR_OVERRUN = 1.1
"""Of `--steps`. A learner stops only between its updates, which may be thousands apart."""
_NEARLY_PERFECT = 0.95
_CURVE_POINTS = 20
_ENOUGH_SEEDS = 10
_FIGURES = ("mean", "low", "high", "iqm", "iqm_low", "iqm_high")


@dataclass(frozen=True)
class Point:
    at: float
    """Steps, or under a budget of time, seconds."""
    mean: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class LearnerResult:
    learner: str
    seeds: list[int]
    scores: list[float]
    models: list[str]
    steps: list[int]
    mean: float | None
    low: float | None
    high: float | None
    iqm: float | None
    iqm_low: float | None
    iqm_high: float | None
    diverged: int
    untrained: int
    rival_forfeits: int
    curve: list[Point]


@dataclass(frozen=True)
class Difference:
    """`a` has the higher mean."""

    a: str
    b: str
    lead: float
    low: float | None
    high: float | None
    chance: float
    chance_low: float | None
    chance_high: float | None
    better: str | None


@dataclass(frozen=True, repr=False)
class Experiment:
    """Learners that were each trained on several seeds."""

    name: str
    game: str
    seeds: int
    steps: int | None
    seconds: float | None
    games: int
    by_score: bool
    against: str | None
    command: str
    finished: bool
    learners: list[LearnerResult]
    differences: list[Difference]

    @property
    def summary(self) -> str:
        return " ".join(self._conclusions())

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self) | {"summary": self.summary}

    def __repr__(self) -> str:
        heading = f"{self.name}: {self._seeds()} of {self._length()} on {self.game}"
        tables = [table_text(table) for table in self._tables()]
        sentences = "\n".join(map(one_line, [*self._conclusions(), *self._cautions()]))
        return "\n\n".join([one_line(heading), *tables, sentences])

    def _seeds(self) -> str:
        return f"{self.seeds} seed{'s' * (self.seeds > 1)}"

    def _length(self) -> str:
        return f"{self.steps:,} steps" if self.steps else f"{self.seconds:g} s"

    def _measure(self) -> str:
        what = "mean score" if self.by_score else "wins less losses, from -1 to 1,"
        games = f"games against {self.against}" if self.against else "episodes"
        return f"A seed's score is its model's {what} in the same {self.games:,} unseen {games}."

    def _tables(self) -> list[Table]:
        rows = [
            [
                each.learner,
                *(number(each.mean), _range(each.low, each.high)),
                *(number(each.iqm), _range(each.iqm_low, each.iqm_high)),
                _range(min(each.scores, default=None), max(each.scores, default=None)),
                str(len(each.scores)),
            ]
            for each in self.learners
        ]
        header = ["Learner", "Mean", "95% interval", "IQM", "95% interval", "Range", "Seeds"]
        note = f"{self._measure()}\nIQM is the mean of the middle half of the seeds."
        pairs = [
            [
                *(each.a, each.b, number(each.lead), _range(each.low, each.high)),
                *(f"{each.chance:.0%}", f"{each.chance_low:.0%} to {each.chance_high:.0%}"),
            ]
            for each in self.differences
        ]
        columns = ["A", "B", "A's lead", "95% interval", "A run of A wins", "95% interval"]
        joint = "The leads' intervals are widened, so that all hold together." * (len(pairs) > 1)
        second = [Table(columns, pairs, (0, 1), note=joint)] if pairs else []
        return [Table(header, rows, note=note), *second]

    def _conclusions(self) -> list[str]:
        """About the learner with the highest mean. The table has the other pairs."""
        if not self.finished:
            return [f"This experiment is unfinished, so it concludes nothing. Run: {self.command}"]
        best = max(self.learners, key=lambda each: each.mean or 0)
        if not self.differences:
            return [f"{best.learner} scores {number(best.mean)} on average over {self._seeds()}."]
        if self.seeds < FEWEST_RUNS:
            return [f"It takes at least {FEWEST_RUNS} seeds to call one learner better."]
        return [self._conclusion(each) for each in self.differences if each.a == best.learner]

    def _conclusion(self, pair: Difference) -> str:
        interval = _range(pair.low, pair.high)
        if pair.better:
            return (
                f"After {self._length()} of this game, {pair.a} is better than {pair.b} "
                f"on average, by {interval}."
            )
        if pair.low is not None and pair.low > 0:
            return (
                f"{pair.a} leads {pair.b}, but it overran {self._length()}, so that is no verdict."
            )
        if pair.low == pair.high:
            return (
                f"Every seed of {pair.a} and {pair.b} scored the same, so this test finds no gap."
            )
        return (
            f"These {self._seeds()} cannot tell {pair.a} from {pair.b}: "
            f"the true lead could be anything from {interval}."
        )

    def _cautions(self) -> list[str]:
        notes = []
        for each in self.learners:
            if _overran(each, self.steps):
                notes.append(
                    f"{each.learner} trained for {np.mean(each.steps):,.0f} steps, since it stops "
                    "only between updates. Give more --steps."
                )
            if each.untrained:
                notes.append(f"{each.untrained} of {each.learner}'s runs ended before any update.")
            if each.diverged:
                notes.append(
                    f"{each.diverged} of {each.learner}'s runs diverged, "
                    "and are scored by their best weights before that."
                )
        if self.finished and 1 < self.seeds < _ENOUGH_SEEDS:
            notes.append("So few seeds can miss a rare failure, which would widen the intervals.")
        if forfeits := sum(each.rival_forfeits for each in self.learners):
            notes.append(f"{self.against} forfeited {forfeits:,} games, which flatters the scores.")
        elif sum((each.mean or 0) > _NEARLY_PERFECT for each in self.learners) > 1:
            notes += [] if self.by_score else ["A stronger --against would tell more."]
        return notes


def _range(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{number(low)} to {number(high)}"


def summarise_experiment(stored: StoredExperiment) -> Experiment:
    record, set_up = stored.record, stored.record.set_up
    scores = {each.label: stored.scores_of(each) for each in record.learners}
    # The runs that end first may be the worst or the best, so nothing is compared until all do.
    finished = all(len(each) == record.seeds for each in scores.values())
    learners = [_learner(stored, each, scores[each.label]) for each in record.learners]
    overran = {each.learner for each in learners if _overran(each, set_up.steps)}
    limit = math.inf if set_up.by_score else 2
    return Experiment(
        name=stored.folder.name,
        seeds=record.seeds,
        command=record.command,
        finished=finished,
        learners=learners,
        differences=_differences(scores, overran, limit) if finished else [],
        **set_up.model_dump(include={"game", "steps", "seconds", "games", "by_score", "against"}),
    )


def _learner(stored: StoredExperiment, learner: StoredLearner, scores: Array) -> LearnerResult:
    names = stored.finished(learner)
    runs = [stored.record.runs[name] for name in names]
    estimators = across_seeds.mean, across_seeds.interquartile_mean
    limit = math.inf if stored.record.set_up.by_score else 1
    mean, iqm = (_within(limit, each(scores)) if runs else [None] * 3 for each in estimators)
    in_steps = bool(stored.record.set_up.steps)
    curves = [
        [(p.steps if in_steps else p.seconds, p.score) for p in run.curve if p.score is not None]
        for run in runs
    ]
    return LearnerResult(
        learner.label,
        [run.seed for run in runs],
        scores.mean(axis=1).tolist(),
        [str(stored.model_path(name)) for name in names],
        [run.curve[-1].steps for run in runs],
        **dict(zip(_FIGURES, [*mean, *iqm], strict=True)),
        diverged=sum(run.diverged for run in runs),
        untrained=sum(not run.has_learned for run in runs),
        rival_forfeits=sum(run.rival_forfeits for run in runs),
        curve=_mean_curve([np.array(curve) for curve in curves if curve]),
    )


def _within(limit: float, figures: Iterable[float | None]) -> list[float | None]:
    return [None if each is None else min(max(each, -limit), limit) for each in figures]


def _mean_curve(curves: list[Array]) -> list[Point]:
    """Runs validate at different moments, so each is read off between its own points."""
    if not curves:
        return []
    start, end = max(each[0, 0] for each in curves), max(each[-1, 0] for each in curves)
    grid = np.unique(np.linspace(start, end, _CURVE_POINTS))
    scores = np.array([np.interp(grid, *each.T) for each in curves])
    return [Point(at, *across_seeds.mean(scores[:, [i]])) for i, at in enumerate(grid.tolist())]


def _overran(learner: LearnerResult, steps: int | None) -> bool:
    return bool(steps and learner.steps and np.mean(learner.steps) > FAIR_OVERRUN * steps)


def _differences(scores: dict[str, Array], overran: set[str], limit: float) -> list[Difference]:
    ranked = sorted(scores, key=lambda label: -scores[label].mean(axis=1).mean())
    differences = []
    for a, b in itertools.combinations(ranked, 2):
        lead = across_seeds.lead(scores[a], scores[b], math.comb(len(ranked), 2))
        chance = across_seeds.chance_to_beat(scores[a], scores[b])
        better = a if lead.low is not None and lead.low > 0 and a not in overran else None
        low, high = _within(limit, lead[1:])
        differences.append(Difference(a, b, lead.value, low, high, *chance, better))
    return differences
