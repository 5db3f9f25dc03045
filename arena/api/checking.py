"""`check`."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.api.setting import name_of_game, set_up
from arena.checks.agent import AgentCheck
from arena.checks.game import MOST_GAMES, GameCheck
from arena.checks.newcomer import Newcomer
from arena.checks.steps import Checkup, run_steps
from arena.errors import InputError
from arena.project import flags
from arena.project.config import find_project
from arena.project.games import find_game
from arena.roster.roster import AgentLike
from arena.tournament.stage import Stage


def check(
    game: str,
    agent: AgentLike | None = None,
    *,
    games: int | None = None,
    seed: int | None = None,
    move_time: float | str | None = None,
    time_bank: float | str | None = None,
    load_time: float | str | None = None,
    memory: int | str | None = None,
) -> Checkup:
    """Try a game, or an agent on it, and report what would go wrong in a league."""
    limits = {"move_time": move_time, "time_bank": time_bank, "load_time": load_time}
    given = {"seed": seed, "memory": memory, **limits}
    if agent is None:
        return _check_game(name_of_game(game), flags.check(flags.Flags, {"games": games, **given}))
    if games is not None:
        raise InputError("--games is for checking a game; an agent is tried for a few seconds")
    return _check_agent(game, agent, given)


def _check_game(game: str, given: flags.Flags) -> Checkup:
    if (given.games or 0) > MOST_GAMES:
        raise InputError(f"--games should be at most {MOST_GAMES:,} for a check")
    project = find_project()
    with _suggesting_install(game):
        source = find_game(game, project)
    seed = given.over(project.defaults).seed or 0
    with contextlib.closing(Newcomer()) as newcomer, contextlib.redirect_stdout(sys.stderr):
        outcomes = run_steps(GameCheck(source, newcomer, seed, given.games).steps())
    return Checkup(source.label, None, outcomes)


def _check_agent(game: str, agent: AgentLike, given: dict[str, Any]) -> Checkup:
    setting = set_up(game, given)
    with _suggesting_install(agent):
        entrant = setting.roster.single(agent, "check")
    with contextlib.closing(Stage(setting.game)) as stage:
        # Isolated, so that an agent that hangs or crashes fails a step like any other.
        trial = AgentCheck(
            stage, setting.game, entrant.isolated(), setting.limits, setting.flags.seed or 0
        )
        outcomes = run_steps(trial.steps())
    return Checkup(setting.source.label, entrant.info.label, outcomes, trial.log)


@contextlib.contextmanager
def _suggesting_install(typed: object) -> Iterator[None]:
    """A package that `arena new` has just made is easily checked a step too early."""
    try:
        yield
    except InputError as error:
        if isinstance(typed, str) and Path(typed, "pyproject.toml").is_file():
            command = shlex.join(["pip", "install", "-e", str(Path(typed).absolute())])
            raise InputError(f"{error}; to check the package, first run: {command}") from error
        raise
