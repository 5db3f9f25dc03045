"""Chooses a run's schedule and its options."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from arena.errors import InputError
from arena.results.result import summarise
from arena.store.run import EntrantVersion, Run, RunKind
from arena.store.runs import Store
from arena.terminal import notice

_TAKEN_BY = {"budget": ("adaptive", "swiss"), "stages": ("swiss",), "seeding": ("knockout",)}


@dataclass(frozen=True)
class ChosenSchedule:
    """The fields of a `Run` that say who plays whom."""

    schedule: str
    gauntlet: list[str] = field(default_factory=list)
    budget: int | None = None
    stages: int | None = None
    seeding: list[str] = field(default_factory=list)
    seeded_by: str | None = None


def choose_schedule(
    store: Store,
    kind: RunKind,
    entrants: Sequence[EntrantVersion],
    gauntlet: Sequence[str],
    asked: Mapping[str, Any],
    stored: Run | None,
) -> ChosenSchedule:
    """A league keeps the stored run's schedule and options, unless others are `asked` for."""
    if kind != "league":
        return ChosenSchedule("sequential" if kind == "compare" else "round-robin")
    name = asked.get("schedule") or (stored.schedule if stored else "round-robin")
    for option, schedules in _TAKEN_BY.items():
        if option in asked and name not in schedules:
            raise InputError(f"--{option} needs --schedule {' or '.join(schedules)}")
    if name in ("round-robin", "gauntlet", "sequential"):
        return ChosenSchedule("gauntlet" if gauntlet else "round-robin", list(gauntlet))
    if gauntlet:
        raise InputError(f"--gauntlet is a kind of round robin, and cannot go with {name}")
    if name == "knockout":
        labels = [entrant.label for entrant in entrants]
        by = asked.get("seeding") or (stored.seeded_by if stored else None)
        return ChosenSchedule(name, seeding=_seeding(store, labels, by, stored), seeded_by=by)
    if "budget" in asked and "stages" in asked:
        raise InputError("give --budget or --stages, not both")
    if stored and not asked.keys() & {"budget", "stages"}:
        return ChosenSchedule(name, budget=stored.budget, stages=stored.stages)
    return ChosenSchedule(name, budget=asked.get("budget"), stages=asked.get("stages"))


def _seeding(store: Store, labels: list[str], by: str | None, stored: Run | None) -> list[str]:
    """Entrants whom the seeding does not rank come last, in the order given."""
    if by is None:
        return labels
    if stored and stored.seeded_by == by and set(labels) <= set(stored.seeding):
        ranked = stored.seeding  # The draw stands, whatever has happened to that run since.
    else:
        with Store(store.home) if store.in_memory else contextlib.nullcontext(store) as on_disk:
            result = summarise(on_disk, on_disk.run(by))
        if result.games < result.planned_games:
            raise InputError(f"the run '{by}' is unfinished, so it cannot seed a knockout")
        ranked = [standing.agent for standing in result.standings]
        if not set(ranked).intersection(labels):
            raise InputError(f"the run '{by}' has none of these entrants")
    if unranked := [label for label in labels if label not in ranked]:
        notice(f"Seeded last, as '{by}' does not rank them: {', '.join(unranked)}.")
    return [*(label for label in ranked if label in labels), *unranked]
