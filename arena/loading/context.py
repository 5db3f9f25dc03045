"""What every command that plays starts from: the project, the game and the merged flags."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

from arena.bots.sandbox import require_sandbox
from arena.engine.agent import Limits, usual_limits
from arena.engine.game import Game
from arena.engine.openings import takes_openings
from arena.engine.rules import MAX_SEATS, Rank
from arena.engine.seeds import is_secret
from arena.errors import InputError, unknown
from arena.loading.adapters import read_adapter
from arena.loading.bot_folders import runs_own_bots
from arena.loading.config import League, Project, find_project
from arena.loading.flags import Flags, as_flag, check
from arena.loading.games import GameSource, find_game
from arena.loading.roster import Roster
from arena.processes import all_cores
from arena.terminal import shell_words


class BotFlags(TypedDict, total=False):
    """The shared flags that say how bots run, as keyword arguments."""

    adapter: str | os.PathLike[str] | None
    move_time: float | str | None
    time_bank: float | str | None
    load_time: float | str | None
    memory: int | str | None
    sandbox: bool | None


class GameFlags(BotFlags, total=False):
    """With the others that bear on a single game."""

    seed: int | None
    opening_plies: int | None
    isolate: bool | None


class SharedFlags(GameFlags, total=False):
    """With those that bear on a whole run."""

    games: int | None
    jobs: int | None
    name: str | None
    anchor: str | None
    rank: Rank | None
    openings: str | os.PathLike[str] | None
    redo: Sequence[str] | str | None
    cluster: str | None


@dataclass(frozen=True)
class Context:
    project: Project
    source: GameSource
    game: Game
    flags: Flags
    redo: Sequence[str] = ()
    """Apart from the flags, since a line in `arena.toml` would replay those games every time."""

    @property
    def jobs(self) -> int:
        return self.flags.jobs or all_cores()

    @property
    def limits(self) -> Limits:
        given = self.flags.model_dump(include=set(vars(Limits())), exclude_none=True)
        return replace(usual_limits(self.game), **given)

    @cached_property
    def roster(self) -> Roster:
        adapter = read_adapter(self.flags.adapter) if self.flags.adapter else None
        return Roster(self.source, self.game, self.project, self.jobs, adapter)


def set_up(game: str, flags: Mapping[str, Any], league: League | None = None) -> Context:
    """`flags` win over those of `league`, and those over the defaults in `arena.toml`."""
    project, league = find_project(), league or League()
    redo = flags.get("redo") or ()
    given = check(Flags, {key: flags[key] for key in flags if key != "redo"}).over(league)
    if league.game:
        source = find_game(league.game, project, project.folder)
    else:
        source = find_game(name_of_game(game), project)
    loaded = source.load()
    if loaded.players > MAX_SEATS:
        raise InputError(f"{game} has {loaded.players} players, past the limit of {MAX_SEATS}")
    defaults = project.defaults
    _check_sandbox(given.over(defaults), loaded)
    if loaded.rules._judged:
        limits = dict.fromkeys(name for name in vars(Limits()) if name != "sandbox")
        for name in given.model_dump(include=set(limits), exclude_none=True):
            flag = as_flag(name)
            raise InputError(f"{flag} cannot apply to {loaded.name}: its judge runs the bots")
        defaults = defaults.model_copy(update=limits)
    if not takes_openings(loaded):  # A default is for every game that can use it.
        defaults = defaults.model_copy(update={"opening_plies": None, "openings": None})
    if runs_own_bots(loaded):
        if given.adapter:
            raise InputError(f"{game} runs its bots in its own way, so it takes no --adapter")
        defaults = defaults.model_copy(update={"adapter": None})
    return Context(
        project, source, loaded, given.over(defaults), [redo] if isinstance(redo, str) else redo
    )


def only_bot_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """`set_up` would accept the other shared flags, and the caller would ignore them."""
    for name in flags.keys() - BotFlags.__optional_keys__:
        raise unknown("option", name, BotFlags.__optional_keys__)
    return dict(flags)


def _check_sandbox(flags: Flags, game: Game) -> None:
    if flags.sandbox and game.rules._judged:
        raise InputError(f"--sandbox cannot apply to {game.name}: its judge runs the bots")
    if flags.sandbox:
        require_sandbox()
    elif is_secret(flags.seed or 0):
        raise InputError("that --seed is a sandboxed run's, so it needs --sandbox")


def name_of_game(game: object) -> str:
    if not isinstance(game, str | os.PathLike):
        raise InputError(f"a game is given by its name or its file, not as {type(game).__name__}")
    return os.fspath(game)


def command_line(words: Iterable[str], flags: Mapping[str, Any]) -> str:
    """The command that repeats a call, leaving out flags with no value."""
    parts = ["arena", *words]
    for name, given in flags.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                parts += [as_flag(name), *([] if value is True else [str(value)])]
    return shell_words(*parts)
