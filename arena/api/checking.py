"""`check`."""

import contextlib

from arena.api.setting import set_up
from arena.checks.agent import AgentCheck
from arena.checks.steps import Checkup, run_steps
from arena.errors import InputError
from arena.roster.roster import AgentLike
from arena.tournament.stage import Stage


def check(
    game: str,
    agent: AgentLike,
    *,
    seed: int | None = None,
    move_time: float | str | None = None,
    time_bank: float | str | None = None,
    load_time: float | str | None = None,
    memory: int | str | None = None,
) -> Checkup:
    """Try an agent on a game for a few seconds, and report what would go wrong in a league."""
    limits = {"move_time": move_time, "time_bank": time_bank, "load_time": load_time}
    setting = set_up(game, {"seed": seed, "memory": memory, **limits})
    entrant, *others = setting.roster.entrants([agent])
    if others:
        raise InputError(f"check takes one agent, but {agent} holds {len(others) + 1}")
    with contextlib.closing(Stage(setting.game)) as stage:
        # Isolated, so that an agent that hangs or crashes fails a step like any other.
        trial = AgentCheck(
            stage, setting.game, entrant.isolated(), setting.limits, setting.flags.seed or 0
        )
        outcomes = run_steps(trial.steps())
    return Checkup(setting.source.label, entrant.info.label, outcomes, trial.log)
