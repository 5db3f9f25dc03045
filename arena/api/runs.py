"""`match`, `league` and `compare`: each gathers its entrants, and plays a run of them."""

import difflib
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Unpack, cast

import pydantic

import arena
from arena.api.playing import Field, play_run
from arena.errors import InputError, unknown
from arena.loading.config import League, find_project
from arena.loading.context import Context, SharedFlags, set_up
from arena.loading.flags import ScheduleFlags, ScheduleName, Strict, check
from arena.loading.recipes import Entrant
from arena.loading.roster import AgentLike, Agents, Roster, as_list, distinct
from arena.results.result import Comparison, Result
from arena.views.npz import claim_folder, save_episodes

MAX_ENTRANTS = 500
_ErrorRate = Annotated[float, pydantic.Field(ge=1e-12, le=0.5)]


def match(
    game: str,
    agent: AgentLike | Sequence[AgentLike],
    opponent: AgentLike | None = None,
    *,
    frames: str | os.PathLike[str] | None = None,
    store: bool = True,
    **flags: Unpack[SharedFlags],
) -> Result:
    """Play one agent, or up to one for each seat. With no opponent, an agent plays itself.

    `frames` is a folder in which to save each game's observations, actions and rewards.
    With `store=False`, here as in `league` and `compare`, the games are played and not kept.
    """
    _check_unstored(store, {**flags, "frames": frames})
    context = set_up(game, flags)
    agents = as_list(agent)

    def entrants() -> Field:
        seated = context.roster.seated(agents, opponent)
        if not 1 <= len(seated) <= (most := max(2, context.game.group_size)):
            takes = "one agent or two" if most == 2 else f"up to {most} agents"
            raise InputError(f"a match takes {takes}, not {len(seated)}; try a league")
        return Field(seated)

    if frames is not None:
        context.game._require_arrays("--frames")
    field = entrants()
    folder = None if frames is None else claim_folder(frames)
    result = play_run(context, "match", field, entrants, keep=store)
    if folder:
        save_episodes(context.game, arena.export(result.run), result.games, folder)
    return result


def _check_unstored(store: bool, flags: Mapping[str, object]) -> None:
    for flag in () if store else ("name", "redo", "frames"):
        if flags.get(flag):
            raise InputError(f"{flag} needs a stored run, so it cannot go with store=False")


def league(
    game: str,
    agents: Agents | AgentLike | None = None,
    *,
    gauntlet: Sequence[str] | str | None = None,
    schedule: ScheduleName | None = None,
    budget: int | None = None,
    stages: int | None = None,
    seeding: str | None = None,
    store: bool = True,
    **flags: Unpack[SharedFlags],
) -> Result:
    """Play every agent against every other, or only those in `gauntlet` against all.

    `game` may name a league in `arena.toml`. With no agents, its roster plays, or else every
    installed agent that needs no training. `budget` is the most games in an adaptive or Swiss
    league, `stages` the length of a Swiss one, and `seeding` the run that seeds a knockout.
    """
    _check_unstored(store, flags)
    configured = find_project().leagues.get(game, League())
    typed = {"schedule": schedule, "budget": budget, "stages": stages, "seeding": seeding}
    asked = configured.model_dump(include=set(typed), exclude_none=True)
    if schedule not in (None, configured.schedule):  # The file's options are for its own schedule.
        asked = {}
    asked |= check(ScheduleFlags, typed).model_dump(exclude_none=True)
    context = set_up(game, flags, configured)
    given = agents if agents is None or isinstance(agents, Mapping) else as_list(agents)
    entrants = functools.partial(_league_field, context, configured, given, gauntlet)
    return play_run(context, "league", entrants(), entrants, asked, store)


def _league_field(
    context: Context, league: League, agents: Agents | None, gauntlet: Sequence[str] | str | None
) -> Field:
    roster = context.roster
    folder = Path()  # Where a gauntlet's files are.
    if agents is not None:
        entrants = roster.entrants(agents)
    else:
        entrants = roster.entrants(league.roster or roster.everyone(), context.project.folder)
        if not gauntlet:
            gauntlet, folder = league.gauntlet, context.project.folder
    challengers = [gauntlet] if isinstance(gauntlet, str) else gauntlet or ()
    challengers = [_challenger(name, entrants, roster, folder) for name in challengers]
    if len(entrants) < min(2, context.game.group_size):
        fewest = "an agent" if context.game.group_size == 1 else "at least 2 agents"
        raise InputError(f"a league of {context.source.label} needs {fewest}")
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"{len(entrants)} agents is past the limit of {MAX_ENTRANTS}")
    return Field(entrants, challengers)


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
    margin: Annotated[float, pydantic.Field(ge=1e-4, le=10_000)] | None = None
    alpha: _ErrorRate | None = None
    beta: _ErrorRate | None = None


def compare(
    game: str,
    a: AgentLike,
    b: AgentLike,
    *,
    against: Agents | AgentLike | None = None,
    margin: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    store: bool = True,
    **flags: Unpack[SharedFlags],
) -> Comparison:
    """Play until the evidence says whether `a` is stronger than `b`, or `games` run out.

    `margin` is the smallest lead worth finding: 20 Elo, or 0.2 standard deviations with one
    player. `alpha` is the chance of calling equal agents different, and `beta` that of missing a
    lead of `margin`; both are 0.05. With three or more seats, `a` and `b` each play among the
    agents `against`, by default copies of `b`, and `margin` is in standard deviations.
    """
    _check_unstored(store, flags)
    asked = check(_CompareOptions, {"margin": margin, "alpha": alpha, "beta": beta})
    context = set_up(game, flags)

    def entrants() -> Field:
        pair = context.roster.entrants([a, b])
        if len(pair) != 2:
            raise InputError(f"compare takes two agents, not {len(pair)}; try a league")
        return Field(distinct([*pair, *_rivals(context, against, pair[1])]))

    given = asked.model_dump(exclude_none=True)
    return cast(Comparison, play_run(context, "compare", entrants(), entrants, given, store))


def _rivals(context: Context, against: Agents | AgentLike | None, b: Entrant) -> list[Entrant]:
    seats = context.game.group_size - 1
    if not against:
        return [b] if seats > 1 else []
    if seats < 2:
        raise InputError("--against is for a game of three or more rivals")
    rivals = context.roster.entrants(against if isinstance(against, Mapping) else as_list(against))
    if len(rivals) > seats:
        raise InputError(f"--against names {len(rivals)} agents, for {seats} other seats")
    return rivals
