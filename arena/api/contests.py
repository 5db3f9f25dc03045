"""`match` and `league`."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from arena.api.running import contest
from arena.api.setting import SharedFlags, set_up
from arena.api.stored import export
from arena.errors import InputError, unknown
from arena.project.config import League, find_project
from arena.results.result import Result
from arena.roster.recipes import Entrant
from arena.roster.roster import AgentLike, Agents, Roster, as_list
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
    entrants = setting.roster.seated(agent, opponent)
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
