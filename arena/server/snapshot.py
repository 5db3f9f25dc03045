"""A ladder's standings at one moment."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from arena.engine.rules import Array
from arena.loading.recipes import Entrant
from arena.results.result import Result, ordered_summary
from arena.results.standings import Standing
from arena.server.ladder import Ladder
from arena.server.records import Records
from arena.store.blocks import Placement, Results
from arena.store.run import Run
from arena.store.runs import Store
from arena.views.report.paths import PathShortener
from arena.views.report.standings import Ranking, build_ranking

Activity = Literal["waiting", "playing", "resting"]

_FEWEST_GAMES = 100
# Every snapshot tests each gap again, so a 95% test would in time separate two equal bots, and
# they would then stop playing. A gap must be this many times the one that passes that test.
_SURE_GAP = 2
_SECONDS, _SPACING = 1.0, 3
"""Between snapshots: at least this long, and this many times as long as the last one took."""


@dataclass(frozen=True)
class Snapshot:
    run: Run
    """Without its waves."""
    result: Result
    """Without its pairings."""
    records: Array
    """(entrant, rival, 3): wins, draws and losses."""
    ranking: Ranking
    entrants: dict[str, Entrant]
    public_json: bytes
    placed: set[str]
    """The keys of the versions whose place is beyond doubt."""
    time: float
    activity: Activity = "playing"

    def unrated(self, records: Records) -> dict[str, int]:
        """By label, each version that is chosen or is being checked, and has no games here."""
        rated = {(row.label, row.entrant.serial) for row in self.ranking if row.standing.games}
        waiting = {each.label: each.number for each in records.uploads(status="waiting")}
        present = records.accounts(removed=False)
        latest = {each.label: waiting.get(each.label, each.playing) for each in present}
        return {label: n for label, n in latest.items() if n and (label, n) not in rated}


class Snapshots:
    """Takes snapshots in a thread, seldom enough that the games keep most of that core."""

    def __init__(self, ladder: Ladder) -> None:
        self._store, self._thread = _StoppableStore(ladder.project.home), ThreadPoolExecutor(1)
        self.pending: Future[Snapshot] | None = None
        self._blocks, self._is_urgent, self._started, self._due = 0, False, 0.0, 0.0

    @property
    def takes_a_core(self) -> bool:
        return self.pending is not None and time.monotonic() - self._started > _SECONDS

    def ask(self, run: Run, entrants: list[Entrant], blocks: int, urgent: bool) -> None:
        """`blocks` is handed back with the snapshot. An `urgent` one cancels a routine one."""
        if self.pending and urgent and not self._is_urgent:
            self._store.stopped = True
        elif not self.pending and (urgent or time.monotonic() > self._due):
            self._store.stopped = False
            self.pending = self._thread.submit(_take_snapshot, self._store, run, entrants)
            self._blocks, self._is_urgent, self._started = blocks, urgent, time.monotonic()

    def finished(self) -> tuple[Snapshot, int] | None:
        if not (self.pending and self.pending.done()):
            return None
        future, self.pending, now = self.pending, None, time.monotonic()
        if isinstance(future.exception(), CancelledError):
            return None
        self._due = now + max(_SECONDS, _SPACING * (now - self._started))
        return future.result(), self._blocks


class _StoppableStore(Store):
    stopped = False

    def results(self, run: Run, placements: Sequence[Placement]) -> list[Results]:
        if self.stopped:
            raise CancelledError
        return super().results(run, placements)


def _take_snapshot(store: Store, run: Run, entrants: list[Entrant]) -> Snapshot:
    run = replace(run)  # A copy, so that its cached properties are freed with it.
    result, order = ordered_summary(store, run)
    ranking = build_ranking(run, result, order)
    public = result.to_dict() | ({"seed": None} if run.has_secret_seed else {})
    public["game"] = PathShortener(Path.cwd())(result.game)
    records = np.zeros((len(ranking), len(ranking), 3), np.int32)
    for (a, b), each in zip(run.rivals, result.pairings, strict=True):
        records[a, b] = records[b, a, ::-1] = each.wins, each.draws, each.losses
    in_doubt = {row.label for row in ranking if row.standing.games < _FEWEST_GAMES}
    for upper, lower in pairwise(result.standings):
        (above, low, _), (below, _, high) = (figures(result, each) for each in (upper, lower))
        if above - below <= _SURE_GAP * (above - low + high - below) and not lower.never_moved:
            in_doubt |= {upper.agent, lower.agent}
    return Snapshot(
        replace(run, waves=[]),
        replace(result, pairings=[]),
        records,
        ranking,
        {entrant.info.label: entrant for entrant in entrants},
        json.dumps(public).encode(),
        {row.entrant.key for row in ranking if row.label not in in_doubt and len(ranking) > 1},
        time.time(),
    )


def figures(result: Result, standing: Standing) -> tuple[float, float, float]:
    """What it is ranked by, and the ends of that figure's interval."""
    if result.rank == "score":
        middle, low, high = standing.mean_score, standing.score_low, standing.score_high
    else:
        middle, low, high = standing.rating, standing.rating_low, standing.rating_high
    return middle or 0.0, low or 0.0, high or 0.0
