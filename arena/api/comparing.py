"""`compare`."""

from typing import Annotated, Unpack, cast

from pydantic import Field

from arena.api.running import announce, contest
from arena.api.setting import SharedFlags, set_up
from arena.errors import InputError
from arena.project.flags import Strict, check
from arena.results.result import Comparison
from arena.results.summary import summarise
from arena.results.verdict import Judge
from arena.roster.roster import AgentLike

_ErrorRate = Annotated[float, Field(ge=1e-12, le=0.5)]


class _Asked(Strict):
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
    asked = check(_Asked, {"margin": margin, "alpha": alpha, "beta": beta})
    setting = set_up(game, flags)
    entrants = setting.roster.entrants([a, b])
    if len(entrants) != 2:
        raise InputError(f"compare takes two agents, not {len(entrants)}; try a league")
    with contest(setting, "compare", entrants, asked=asked.model_dump(exclude_none=True)) as begun:
        store, run = begun.store, begun.run
        assert run.question is not None
        judge = Judge(store, run, run.question)
        begun.play(judge.has_heard_enough)
        if judge.has_heard_enough():
            # How far play had run ahead depends on timing, so those games are left out.
            run = run.model_copy(update={"rounds": judge.rounds})
            store.save(run)
        return cast(Comparison, announce(summarise(store, run)))
