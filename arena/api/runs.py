"""`match`, `league` and `compare`: each plans a run, stores it, plays it and sums it up."""

import contextlib
import difflib
import functools
import importlib.util
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Unpack, cast

from pydantic import Field

from arena.api.planning import check_continues, plan_run
from arena.api.stored import export
from arena.engine.openings import Openings
from arena.engine.seeds import Purpose
from arena.errors import ArenaError, GameFault, InputError, unknown
from arena.loading.agents import LoadedAgents
from arena.loading.config import League, find_project
from arena.loading.context import Context, SharedFlags, set_up
from arena.loading.flags import MAX_GAMES, Strict, check
from arena.loading.recipes import Entrant
from arena.loading.roster import AgentLike, Agents, Roster, as_list
from arena.plugins.registry import registry
from arena.results.result import Comparison, Result, summarise
from arena.store.names import check_name
from arena.store.run import Run, RunKind
from arena.store.runs import Store
from arena.terminal import notice
from arena.tournament.runner import Runner
from arena.tournament.schedules import SCHEDULES
from arena.tournament.workers import Workers
from arena.views.npz import claim_folder, save_episodes

MAX_ENTRANTS = 500
_ErrorRate = Annotated[float, Field(ge=1e-12, le=0.5)]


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
    context = set_up(game, flags)
    entrants = context.roster.seated(agent, opponent)
    if not 1 <= len(entrants) <= 2:
        raise InputError(f"a match takes one agent or two, not {len(entrants)}; try a league")
    folder = None if frames is None else claim_folder(frames)
    result = _play(context, "match", entrants)
    if folder:
        save_episodes(context.game, export(result.run), result.games, folder)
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
    context = set_up(game, flags, configured)
    roster = context.roster
    folder = Path()  # Where a gauntlet's files are.
    if agents is not None:
        entrants = roster.entrants(agents if isinstance(agents, Mapping) else as_list(agents))
    else:
        entrants = roster.entrants(configured.roster or roster.everyone(), context.project.folder)
        if not gauntlet:
            gauntlet, folder = configured.gauntlet, context.project.folder
    challengers = [gauntlet] if isinstance(gauntlet, str) else gauntlet or ()
    challengers = [_challenger(name, entrants, roster, folder) for name in challengers]
    if len(entrants) < context.game.players:
        fewest = "an agent" if context.game.players == 1 else "at least 2 agents"
        raise InputError(f"a league of {game} needs {fewest}")
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"{len(entrants)} agents is past the limit of {MAX_ENTRANTS}")
    return _play(context, "league", entrants, challengers)


def _challenger(name: str, entrants: list[Entrant], roster: Roster, folder: Path) -> str:
    """The label of the entrant meant by `name`. An agent that has not entered is added."""
    labels = [entrant.info.label for entrant in entrants]
    if name in labels:
        return name
    try:
        new = roster.single(name, "--gauntlet", folder)
    except InputError:
        if not os.path.lexists(folder / name) and difflib.get_close_matches(name, labels):
            raise unknown("agent", name, labels, "among the entrants") from None
        raise
    if new.info.label not in labels:
        entrants.append(new)
    elif all(entrant.info.key != new.info.key for entrant in entrants):
        raise InputError(f"another entrant is labelled '{new.info.label}'; use LABEL={name}")
    return new.info.label


class _CompareOptions(Strict):
    margin: Annotated[float, Field(ge=1e-4, le=10_000)] | None = None
    alpha: _ErrorRate | None = None
    beta: _ErrorRate | None = None


def compare(
    game: str,
    a: AgentLike,
    b: AgentLike,
    *,
    margin: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    **flags: Unpack[SharedFlags],
) -> Comparison:
    """Play until the evidence says whether `a` is stronger than `b`, or `games` run out.

    `margin` is the smallest lead worth finding: 20 Elo, or 0.2 standard deviations with one
    player. `alpha` is the chance of calling equal agents different, and `beta` that of missing a
    lead of `margin`; both are 0.05.
    """
    asked = check(_CompareOptions, {"margin": margin, "alpha": alpha, "beta": beta})
    context = set_up(game, flags)
    entrants = context.roster.entrants([a, b])
    if len(entrants) != 2:
        raise InputError(f"compare takes two agents, not {len(entrants)}; try a league")
    given = asked.model_dump(exclude_none=True)
    return cast(Comparison, _play(context, "compare", entrants, asked=given))


def _play(
    context: Context,
    kind: RunKind,
    entrants: list[Entrant],
    gauntlet: Sequence[str] = (),
    asked: Mapping[str, float] | None = None,
) -> Result:
    """The run is stored only once everything that could refuse it has been checked."""
    name = None if context.flags.name is None else check_name("run", context.flags.name)
    game, versions = context.game, [entrant.info for entrant in entrants]
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(Store(context.project.home, create=True))
        loaded = stack.enter_context(contextlib.closing(LoadedAgents(game)))
        stored = store.run(name) if name in store.names() else None
        run = plan_run(context, kind, versions, gauntlet, asked or {}, name or game.name, stored)
        schedule = SCHEDULES[run.schedule](store)
        run = schedule.advance(run)
        if run.planned_games > MAX_GAMES:
            raise InputError(
                f"that is {run.planned_games:,} games, past the limit of {MAX_GAMES:,}"
            )
        store.verify(run)
        openings = Openings(game, run.opening_plies, run.seed, Purpose.MATCH)
        openings.of(range(1))
        entrants = loaded.admit(entrants, run.limits, run.isolate)
        cluster = None
        if address := context.flags.cluster:
            cluster = _join_cluster(address, context, entrants, frozenset(loaded.refused))
            stack.callback(cluster.close)
        run = store.begin(run, name is None, functools.partial(check_continues, context.source))
        runner = Runner(
            schedule, run, context.source, loaded, entrants, openings, context.jobs, cluster
        )
        with _saying_how_to_go_on(run):
            run = runner.play()
        return _announce(summarise(store, run))


@contextlib.contextmanager
def _saying_how_to_go_on(run: Run) -> Iterator[None]:
    name = shlex.quote(run.name)
    try:
        yield
    except GameFault:
        notice(f"Stopped. The games that had finished are in `arena show {name}`.")
        raise
    except (KeyboardInterrupt, ArenaError):
        notice(f"Stopped. To go on, repeat the command with --name {name}")
        raise


def _join_cluster(
    address: str, context: Context, entrants: list[Entrant], broken: frozenset[str]
) -> Workers:
    if importlib.util.find_spec("distributed") is None:
        raise InputError("--cluster needs Dask: pip install 'game-ai-arena[cluster]'")
    from arena.tournament.cluster.client import ClusterWorkers

    return ClusterWorkers(address, context.source, entrants, broken)


def _announce(result: Result) -> Result:
    if result.distinct_rounds * 2 < result.rounds:
        advice = " More --opening-plies would vary them." if result.players == 2 else ""
        notice(
            f"Only {result.distinct_rounds:,} of {result.rounds:,} rounds differ, and the "
            f"intervals count repeats once.{advice}"
        )
    registry().call("arena_run_finished", result=result.to_dict())
    return result
