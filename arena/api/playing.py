"""Plans a run, stores it, plays it and sums it up."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arena.api.planning import check_continues, plan_run, tell_changes
from arena.api.scheduling import choose_schedule
from arena.engine.compilation.kernels import delaying_compilation
from arena.engine.game import Game
from arena.engine.openings import Openings, takes_openings
from arena.engine.seeds import Purpose
from arena.errors import ArenaError, GameFault, InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.flags import MAX_GAMES
from arena.loading.games import game_files
from arena.loading.recipes import Entrant
from arena.plugins.registry import registry
from arena.results.repeats import rounds_all_alike
from arena.results.result import Result, summarise
from arena.store.names import NOT_STORED, check_name
from arena.store.run import Run, RunKind
from arena.store.runs import Store
from arena.terminal import notice, shell_words
from arena.tournament.runner import Runner
from arena.tournament.schedules import SCHEDULES
from arena.tournament.versions import Edited, Versions
from arena.tournament.workers import join_cluster

_FEW_GAMES, _SECONDS_TO_LOAD_NUMBA = 10, 0.3
_ALIKE = (
    "Every round had the same results. If the judge ignores the seed or its game has no chance, "
    "and the bots have none either, then one round was repeated and the intervals mean nothing."
)


@dataclass(frozen=True)
class Field:
    """Who enters a run."""

    entrants: list[Entrant]
    gauntlet: Sequence[str] = ()


def play_run(
    context: Context,
    kind: RunKind,
    field: Field,
    gather_again: Callable[[], Field],
    asked: Mapping[str, Any] | None = None,
    keep: bool = True,
) -> Result:
    """Unless it is to `keep` them, the games are held in memory and then dropped."""
    if keep and context.flags.name is not None:
        check_name("run", context.flags.name)
    with Store(context.project.home, create=True, in_memory=not keep) as store:
        run = play_into(store, context, kind, field, gather_again, asked)
        if run.game.judged and rounds_all_alike(store, run):
            notice(_ALIKE)
        result = summarise(store, run)
        _tell_of_repeats(context.game, run, result)
        if keep:
            registry().call("arena_run_finished", result=result.to_dict())
        return result


def play_into(
    store: Store,
    context: Context,
    kind: RunKind,
    field: Field,
    gather_again: Callable[[], Field],
    asked: Mapping[str, Any] | None = None,
) -> Run:
    """If a bot is edited meanwhile, the run goes on with the field from `gather_again`."""
    command = _Command(context, kind, asked or {}, store)
    while True:
        try:
            return command.play(field)
        except Edited:
            field = gather_again()


class _Command:
    def __init__(
        self, context: Context, kind: RunKind, asked: Mapping[str, Any], store: Store
    ) -> None:
        self._context, self._kind, self._asked, self._store = context, kind, asked, store
        self._name = NOT_STORED if store.in_memory else context.flags.name
        source = context.source.files
        local = source.paths if source else []
        self._versions = Versions(context.redo, [*local, *game_files(context.game)])
        self._begun: Run | None = None

    def play(self, field: Field) -> Run:
        """The run is stored only once everything that could refuse it has been checked."""
        context, store, versions = self._context, self._store, self._versions
        stored = store.run(self._name) if self._name in store.names() else None
        run = self._plan(field, stored)
        openings = Openings(context.game, run.opening_plies, run.seed, Purpose.MATCH, run.openings)
        schedule = SCHEDULES[run.schedule](store, stored)
        with contextlib.ExitStack() as stack:
            is_short = schedule.expected_games(run) <= _FEW_GAMES
            if is_short and _can_play_uncompiled(context, run, field):
                stack.enter_context(delaying_compilation(_SECONDS_TO_LOAD_NUMBA))
            openings.of(range(1))
            loaded = stack.enter_context(contextlib.closing(LoadedAgents(context.game)))
            versions.watch(field.entrants)
            entrants = loaded.admit(field.entrants, run.limits, run.isolate)
            entrants = versions.identify(entrants, loaded, store, stored)
            run = replace(run, entrants=[entrant.info for entrant in entrants])
            if stored and not self._begun:
                tell_changes(run, stored, store.versions(stored), context.redo)
            run = schedule.advance(run)
            store.verify(run)
            cluster = None
            if address := context.flags.cluster:
                if not run.limits.sandbox:  # There a bot has only the files that it was let keep.
                    entrants = list(map(versions.with_known_files, entrants))
                cluster = join_cluster(address, context.source, entrants, frozenset(loaded.refused))
                stack.callback(cluster.close)
                versions.mark_copied()
            run = self._begin(run)
            parts = context.source, loaded, entrants, versions, openings, context.jobs, cluster
            with contextlib.nullcontext() if store.in_memory else _saying_how_to_go_on(run):
                return Runner(schedule, run, *parts).play()

    def _plan(self, field: Field, stored: Run | None) -> Run:
        context, infos = self._context, [entrant.info for entrant in field.entrants]
        name = self._name or context.game.name
        chosen = choose_schedule(
            self._store, self._kind, infos, field.gauntlet, self._asked, stored
        )
        run = plan_run(context, self._kind, infos, chosen, self._asked, name, stored)
        if self._begun and self._begun.id != run.id:
            raise ArenaError(f"the run '{name}' is gone: it was removed meanwhile")
        schedule = SCHEDULES[run.schedule](self._store, stored)
        schedule.check(run)
        if (games := schedule.expected_games(run)) > MAX_GAMES:
            raise InputError(f"that is {games:,} games, past the limit of {MAX_GAMES:,}")
        return run

    def _begin(self, run: Run) -> Run:
        check = functools.partial(check_continues, self._context.source)
        self._begun = self._store.begin(run, self._name is None, check)
        self._name = self._begun.name
        self._versions.begun()
        return self._begun


def _can_play_uncompiled(context: Context, run: Run, field: Field) -> bool:
    """Only arena's own games are known to go the same uncompiled, and a search would crawl.

    A sandboxed bot needs the kernels that this process leaves in the cache.
    """
    if run.limits.sandbox or any(entrant.recipe.in_process for entrant in field.entrants):
        return False
    return context.source.spec in (spec for plugin, spec in registry().games if plugin.is_built_in)


@contextlib.contextmanager
def _saying_how_to_go_on(run: Run) -> Iterator[None]:
    name = shell_words(run.name)
    try:
        yield
    except GameFault:
        notice(f"Stopped. The games that had finished are in `arena show {name}`.")
        raise
    except (KeyboardInterrupt, ArenaError):
        notice(f"Stopped. To go on, repeat the command with --name {name}")
        raise


def _tell_of_repeats(game: Game, run: Run, result: Result) -> None:
    if result.distinct_rounds * 2 < result.rounds:
        varies = takes_openings(game) and not game.rules.simultaneous
        more = "lines in --openings" if run.openings else "--opening-plies"
        advice = f" More {more} would vary them." * varies
        notice(
            f"Only {result.distinct_rounds:,} of {result.rounds:,} rounds differ, and the "
            f"intervals count repeats once.{advice}"
        )
