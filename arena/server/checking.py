"""Checks each upload in a process of its own, so that none can hang or crash the ladder."""

import contextlib
import json
import os
import shutil
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.checks.agent import AgentCheck
from arena.checks.steps import CheckReport, Outcome, run_steps
from arena.engine.openings import Openings
from arena.engine.seeds import Purpose
from arena.errors import describe
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.loading.roster import distinct
from arena.processes import ONE_THREAD, begin_worker, process_pool
from arena.server.ladder import Ladder
from arena.server.records import Upload
from arena.server.uploads import entrant_of, folder_of, unpack
from arena.tournament.workers import Task, play_task

_MOST_SECONDS = 600
_MOST_LOG = 8000  # Characters.
_CUT_SHORT = "check"  # The only step of a check that did not reach a verdict.


@dataclass(frozen=True)
class _Running:
    upload: Upload
    executor: Any
    future: Future[CheckReport]
    started: float


class Checks:
    def __init__(self, ladder: Ladder, at_once: int) -> None:
        self._ladder, self._at_once = ladder, at_once
        self._running: dict[int | None, _Running] = {}
        for partial in ladder.folder.glob("unpacked/.*"):  # Left by a kill.
            shutil.rmtree(partial, ignore_errors=True)

    @property
    def futures(self) -> list[Future[CheckReport]]:
        return [each.future for each in self._running.values()]

    def start(self, waiting: list[Upload]) -> None:
        for upload in waiting:
            if upload.id not in self._running and len(self._running) < self._at_once:
                pool = process_pool(1, ONE_THREAD, initializer=begin_worker, initargs=[os.getpid()])
                future = pool.submit(check_upload, self._ladder, upload)
                self._running[upload.id] = _Running(upload, pool, future, time.monotonic())

    def finish(self) -> None:
        """Record the checks that have ended. An upload that passes becomes the playing version."""
        for key, running in list(self._running.items()):
            if running.future.done() or time.monotonic() - running.started > _MOST_SECONDS:
                self._record(running.upload, self._report(running))
                self._running.pop(key).executor.shutdown(wait=False, kill_workers=True)

    def _report(self, running: _Running) -> CheckReport:
        upload, why = running.upload, f"it took more than {_MOST_SECONDS // 60} minutes"
        if running.future.done():
            if (error := running.future.exception()) is None:
                return running.future.result()
            name = f"version {upload.number} of {upload.label}"
            self._ladder.report_fault(f"Could not check {name}: {describe(error)}")
            why = "it could not be finished; the organiser's page says why"
        steps = [Outcome(_CUT_SHORT, "failed", why)]
        return CheckReport(self._ladder.source.label, upload.label, steps)

    def _record(self, upload: Upload, report: CheckReport) -> None:
        status, text = "passed" if report.passed else "failed", json.dumps(report.to_dict())
        files = filter(Path.is_file, folder_of(self._ladder, upload).rglob("*"))
        size = max(upload.size, sum(file.stat().st_size for file in files))
        with self._ladder.records(writing=True) as records:
            (account,) = records.accounts(label=upload.label)
            replaced = account.playing if report.passed else None
            records.update(upload, status=status, report=text, replaced=replaced, size=size)
            if report.passed:
                records.update(account, playing=upload.number)


def was_cut_short(upload: Upload) -> bool:
    """Whether its check reached no verdict, perhaps as the server lacks a compiler."""
    return bool(upload.report and json.loads(upload.report)["steps"][0]["name"] == _CUT_SHORT)


def check_upload(ladder: Ladder, upload: Upload) -> CheckReport:
    context, problems = ladder.load(), unpack(ladder, upload)
    entrant = entrant_of(ladder, context, upload, "; ".join(problems))
    with contextlib.closing(LoadedAgents(context.game)) as loaded:
        if context.game.rules.json:
            steps, log = _play_itself(ladder, context, loaded, entrant)
        else:
            check = AgentCheck(
                loaded, context.game, entrant, ladder.run.limits, seed=0, games=None, brief=True
            )
            steps, log = run_steps(check.steps()), check.log
    unsaid = [each for each in problems if each not in steps[0].detail]
    files = [Outcome("files", "warning", "\n".join(unsaid))] if unsaid else []
    report = CheckReport(ladder.source.label, upload.label, [*files, *steps])
    return replace(report, log=log[:_MOST_LOG])


def _play_itself(
    ladder: Ladder, context: Context, loaded: LoadedAgents, entrant: Entrant
) -> tuple[list[Outcome], str]:
    """In a JSON game there is no random agent to play against, as legal moves are unknown."""
    size, rounds = context.game.group_size, range(1)
    copies = tuple(distinct([entrant] * size))
    openings = Openings(context.game, 0, 0, Purpose.MATCH).of(rounds)
    task = Task(ladder.source, tuple(range(size)), copies, ladder.run.limits, 0, rounds, openings)
    played = play_task(task, loaded)
    faults = [
        f"{f.reason}: {f.detail}" for each in played.block.games.forfeits.values() for f in each
    ]
    outcome = Outcome("runs", "failed" if faults else "ok", (faults or ["it played itself"])[0])
    return [outcome], played.logs.get(entrant.info.key, "")
