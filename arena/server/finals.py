"""A ladder's final: a knockout among its leaders, stored as a run of its own."""

from dataclasses import replace
from datetime import UTC, datetime

from arena.engine.seeds import secret_seed
from arena.errors import InputError
from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.server.field import Field
from arena.server.ladder import Ladder
from arena.server.records import Records
from arena.server.scheduled_run import ScheduledRun
from arena.server.snapshot import Snapshot
from arena.server.uploads import is_uploaded
from arena.store.run import EntrantVersion, Run
from arena.store.runs import Store

MOST_FINALISTS, MOST_GAMES = 64, 100


def begin_final(ladder: Ladder, snapshot: Snapshot, size: int, games: int, house: bool) -> Run:
    """The versions and the seeding are those of the standings as they are shown now."""
    if ladder.run.game.group_size != 2:
        raise InputError("a knockout needs a game of two rivals")
    if not (2 <= size <= MOST_FINALISTS and 1 <= games <= MOST_GAMES):
        raise InputError(
            f"a final has 2 to {MOST_FINALISTS} bots and up to {MOST_GAMES} games a tie"
        )
    with ladder.records() as records:
        accounts = {each.label: each for each in records.accounts(removed=False)}
        if unrated := snapshot.unrated(records):
            raise InputError(
                f"the latest version of {min(unrated)} has no rating yet; try again soon"
            )
    rows = {row.label: row for row in snapshot.ranking if row.label in accounts}
    field = [row.entrant for label, row in rows.items() if house or not accounts[label].house]
    if len(field := field[:size]) < 2:
        raise InputError("a final needs at least two bots")
    base = ladder.run
    run = replace(
        base,
        name=f"{base.name} final",
        schedule="knockout",
        seed=secret_seed() if base.has_secret_seed else base.seed,
        rounds=-(-games // 2),
        anchor=None,
        entrants=field,
        seeding=[each.label for each in field],
        seeded_by=base.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    with ladder.store() as store, ladder.records(writing=True) as records:
        run = store.begin(run, True, lambda new, stored: None)
        records.set("finals", [*finals_of(records), [run.name, run.id]])
    return run


def finals_of(records: Records) -> list[list[object]]:
    """The name and id of each, the latest last."""
    return records.setting("finals") or []


def stored_final(store: Store, finals: list[list[object]], number: int) -> Run | None:
    """They count from 1. None if there is no such final, or it has been removed."""
    for name, id_ in finals[number - 1 : number]:
        if name in store.names():
            run = store.run(str(name))
            return run if run.id == id_ else None
    return None


def resume_final(
    ladder: Ladder, context: Context, store: Store, field: Field, run: Run
) -> ScheduledRun | None:
    def entrant(version: EntrantVersion) -> Entrant | None:
        label, number = version.label, version.serial
        found = field.upload(label, number) if is_uploaded(version) else field.house.get(label)
        return found if found and found.info.key == version.key else None

    if run.waves and not run.games_to_come and not store.missing(run):
        return None
    entrants = [found for each in run.entrants if (found := entrant(each))]
    if len(entrants) < len(run.entrants):
        ladder.report_fault(f"{run.name} cannot go on, as one of its bots has changed or gone.")
        return None
    return ScheduledRun(store, run, entrants, ladder.source, context.game)
