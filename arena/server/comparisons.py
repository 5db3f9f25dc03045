"""Tests each new upload against the version that it replaced, as `arena compare` would."""

import json
from dataclasses import replace

from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.loading.roster import distinct
from arena.results.comparison import margin_in_elo
from arena.results.result import Comparison, summarise
from arena.server.field import Field
from arena.server.ladder import Ladder
from arena.server.records import Upload
from arena.server.scheduled_run import ScheduledRun
from arena.server.time_shares import TimeShares
from arena.store.run import EntrantVersion, Hypothesis
from arena.store.runs import Store
from arena.tournament.workers import Task

MARGIN_ELO, MARGIN_DEVIATIONS, MOST_ROUNDS = 50.0, 0.3, 500


class Comparisons:
    """Their games are private and are not rated, so they have a store of their own."""

    def __init__(self, ladder: Ladder, context: Context, field: Field) -> None:
        self._ladder, self._context, self._field = ladder, context, field
        self._store = Store(ladder.folder, create=True)
        self._running: dict[Upload, ScheduledRun] = {}

    def __len__(self) -> int:
        return len(self._running)

    def update(self, playing: list[Upload]) -> None:
        """A comparison pauses when its upload is replaced, and resumes if it is chosen again."""
        wanted = [each for each in playing if each.replaced and each.comparison is None]
        for upload, running in list(self._running.items()):
            if upload not in wanted and not running.in_flight:
                del self._running[upload]
        for upload in wanted:
            running = self._running.get(upload) or self._begin(upload)
            self._running[upload] = running
            if running.has_ended:
                self._record(upload, self._running.pop(upload))

    def next_task(self, shares: TimeShares, spare: bool) -> tuple[ScheduledRun, Task] | None:
        """They take turns, a task at a time. With `spare` time, a slow one may play too."""
        for upload, running in self._running.items():
            due = all(shares.is_due(entrant.info.key) for entrant in running.entrants)
            if not running.in_flight and (due or spare) and (task := running.next_task()):
                self._running[upload] = self._running.pop(upload)
                return running, task
        return None

    def _begin(self, upload: Upload) -> ScheduledRun:
        assert upload.replaced is not None
        base, store = self._ladder.run, self._store
        new, old = (self._version(upload.label, n) for n in (upload.number, upload.replaced))
        entrants = distinct([new, old, *[old] * (base.game.group_size > 2)])
        in_elo = margin_in_elo(base.by_score, base.game.group_size)
        run = replace(
            base,
            name=str(upload.id),
            kind="compare",
            schedule="sequential",
            rounds=MOST_ROUNDS,
            hypothesis=Hypothesis(margin=MARGIN_ELO if in_elo else MARGIN_DEVIATIONS),
            anchor=None,
            entrants=[entrant.info for entrant in entrants],
        )
        run = store.begin(run, False, lambda new, stored: None)
        return ScheduledRun(store, run, entrants, self._ladder.source, self._context.game)

    def _version(self, label: str, number: int) -> Entrant:
        entrant = self._field.upload(label, number)
        facts = entrant.info.model_dump() | {"label": f"version {number}"}
        facts["content_hash"] += label  # Two accounts may upload the same file.
        return replace(entrant, info=EntrantVersion.model_validate(facts))

    def _record(self, upload: Upload, ended: ScheduledRun) -> None:
        result = summarise(self._store, ended.run)
        assert isinstance(result, Comparison)
        own = next(each for each in result.standings if each.agent == result.a)
        record = [own.wins, own.draws, own.losses] if result._group_size == 2 else None
        outcome = {"verdict": result.verdict, "sentence": result.sentence, "record": record}
        with self._ladder.records(writing=True) as records:
            records.update(upload, comparison=json.dumps(outcome))
        self._store.remove(ended.run.name)
