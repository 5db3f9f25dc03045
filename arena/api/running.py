"""The course of any run: it is planned, stored, played and announced."""

import contextlib
import functools
import importlib.util
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from arena.api.planning import check_continues, plan_run
from arena.api.setting import Setting
from arena.errors import ArenaError, GameFault, InputError
from arena.plugins.registry import registry
from arena.referee.openings import Openings
from arena.referee.seeds import Purpose
from arena.results.result import Result
from arena.results.summary import summarise
from arena.roster.recipes import Entrant
from arena.store.names import check_name
from arena.store.run import Run, RunKind
from arena.store.runs import Store
from arena.terminal import notice
from arena.tournament.runner import Runner
from arena.tournament.stage import Stage
from arena.tournament.workers import Workers


@dataclass(frozen=True)
class Contest:
    setting: Setting
    store: Store
    run: Run
    runner: Runner
    cluster: Workers | None

    def play(self, enough: Callable[[], bool] = lambda: False) -> None:
        try:
            self.runner.play(self.setting.jobs, self.cluster, enough)
        except (KeyboardInterrupt, ArenaError) as error:
            name = shlex.quote(self.run.name)
            if isinstance(error, GameFault):
                notice(f"Stopped. The games that had finished are in `arena show {name}`.")
            else:
                notice(f"Stopped. To go on, repeat the command with --name {name}")
            raise

    def finish(self) -> Result:
        self.play()
        return announce(summarise(self.store, self.run))


@contextlib.contextmanager
def contest(
    setting: Setting,
    kind: RunKind,
    entrants: list[Entrant],
    gauntlet: Sequence[str] = (),
    asked: Mapping[str, float] | None = None,
) -> Iterator[Contest]:
    """Store the run, but only once everything that could refuse it has had its say."""
    name = None if setting.flags.name is None else check_name("run", setting.flags.name)
    game, infos = setting.game, [entrant.info for entrant in entrants]
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(Store(setting.project.home, create=True))
        stage = stack.enter_context(contextlib.closing(Stage(game)))
        stored = store.run(name) if name in store.names() else None
        run = plan_run(setting, kind, infos, gauntlet, asked or {}, name or game.name, stored)
        if stored:
            store.verify(run)
        openings = Openings(game, run.opening_plies, run.seed, Purpose.MATCH)
        openings.of(range(1))
        entrants = stage.admit(entrants, run.limits, run.isolate)
        cluster = None
        if address := setting.flags.cluster:
            cluster = _join_cluster(address, setting, entrants, frozenset(stage.refused))
            stack.callback(cluster.close)
        check = functools.partial(check_continues, setting.source)
        run = store.begin(run, numbered_name=name is None, check=check)
        runner = Runner(store, run, setting.source, stage, entrants, openings)
        yield Contest(setting, store, run, runner, cluster)


def _join_cluster(
    address: str, setting: Setting, entrants: list[Entrant], broken: frozenset[str]
) -> Workers:
    if importlib.util.find_spec("distributed") is None:
        raise InputError("--cluster needs Dask: pip install 'game-ai-arena[cluster]'")
    from arena.tournament.cluster.client import ClusterWorkers

    return ClusterWorkers(address, setting.source, entrants, broken)


def announce(result: Result) -> Result:
    if result.distinct_rounds * 2 < result.rounds:
        advice = " More --opening-plies would vary them." if result.players == 2 else ""
        notice(
            f"Only {result.distinct_rounds:,} of {result.rounds:,} rounds differ, and the "
            f"intervals count repeats once.{advice}"
        )
    registry().ask("arena_run_finished", result=result.to_dict())
    return result
