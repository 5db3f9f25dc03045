"""`match` and `league`."""

import contextlib
import difflib
import functools
import importlib.util
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from arena.api.planning import check_continues, plan_run
from arena.api.setting import Setting, SharedFlags, set_up
from arena.api.stored import export
from arena.errors import ArenaError, GameFault, InputError, unknown
from arena.plugins.registry import registry
from arena.project.config import League, find_project
from arena.referee.openings import Openings
from arena.referee.seeds import Purpose
from arena.results.result import Result
from arena.results.summary import summarise
from arena.roster.recipes import Entrant
from arena.roster.roster import AgentLike, Agents, Roster
from arena.store.names import check_name
from arena.store.run import Run, RunKind
from arena.store.runs import Store
from arena.terminal import notice
from arena.tournament.runner import Runner
from arena.tournament.stage import Stage
from arena.tournament.workers import Workers
from arena.viewing.episodes import claim_folder, save_episodes

MAX_ENTRANTS = 500


def match(
    game: str,
    agent: AgentLike | Sequence[AgentLike],
    opponent: AgentLike | None = None,
    *,
    frames: str | os.PathLike[str] | None = None,
    **flags: Unpack[SharedFlags],
) -> Result:
    """Play one agent or two. One agent in a two-player game plays itself.

    `frames` is a folder in which to save each game's observations, actions and rewards.
    """
    setting = set_up(game, flags)
    agents = [*as_list(agent), *([] if opponent is None else [opponent])]
    entrants = setting.roster.seated(agents)
    if not 1 <= len(entrants) <= 2:
        raise InputError(f"a match takes one agent or two, not {len(entrants)}; try a league")
    folder = None if frames is None else claim_folder(frames)
    with contest(setting, "match", entrants) as begun:
        result = begun.finish()
    if folder:
        save_episodes(setting.game, export(result.run), result.games, folder)
    return result


def league(
    game: str,
    agents: Agents | AgentLike | None = None,
    *,
    gauntlet: Sequence[str] | str | None = None,
    **flags: Unpack[SharedFlags],
) -> Result:
    """Play every agent against every other, or only those in `gauntlet` against all.

    `game` may name a league in `arena.toml`. With no agents, its roster plays, or else every
    installed agent that needs no training.
    """
    configured = find_project().leagues.get(game, League())
    setting = set_up(game, flags, configured)
    roster = setting.roster
    folder = Path()  # Where a gauntlet's files are.
    if agents is not None:
        entrants = roster.entrants(agents if isinstance(agents, Mapping) else as_list(agents))
    else:
        entrants = roster.entrants(configured.roster or roster.everyone(), setting.project.folder)
        if not gauntlet:
            gauntlet, folder = configured.gauntlet, setting.project.folder
    challengers = [gauntlet] if isinstance(gauntlet, str) else gauntlet or ()
    challengers = [_challenger(name, entrants, roster, folder) for name in challengers]
    if len(entrants) < setting.game.players:
        fewest = "an agent" if setting.game.players == 1 else "at least 2 agents"
        raise InputError(f"a league of {game} needs {fewest}")
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"{len(entrants)} agents is past the limit of {MAX_ENTRANTS}")
    with contest(setting, "league", entrants, challengers) as begun:
        return begun.finish()


def _challenger(name: str, entrants: list[Entrant], roster: Roster, folder: Path) -> str:
    """The label of the entrant meant by `name`. An agent that has not entered is added."""
    labels = [entrant.info.label for entrant in entrants]
    if name in labels:
        return name
    try:
        new, *others = roster.entrants([name], folder)
    except InputError:
        if difflib.get_close_matches(name, labels):
            raise unknown("agent", name, labels, "among the entrants") from None
        raise
    if others:
        raise InputError(f"--gauntlet takes one agent at a time, but {name} holds several")
    if new.info.label not in labels:
        entrants.append(new)
    elif all(entrant.info.key != new.info.key for entrant in entrants):
        raise InputError(f"another entrant is labelled '{new.info.label}'; use LABEL={name}")
    return new.info.label


def as_list(agents: Iterable[AgentLike] | AgentLike) -> list[AgentLike]:
    if isinstance(agents, Iterable) and not isinstance(agents, str | os.PathLike):
        return list(agents)
    return [agents]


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
