"""Who plays the other seats while a learner trains, or while its model is scored."""

import functools
from dataclasses import dataclass

from arena.engine.agent import Agent, Limits
from arena.errors import InputError
from arena.loading.agents import LoadedAgents
from arena.loading.context import Context
from arena.loading.recipes import Entrant
from arena.loading.roster import AgentLike
from arena.terminal import notice
from arena.training.pool import POOL, Pool
from arena.training.seats import in_other_seats


@dataclass(frozen=True)
class Opponent:
    """A description, which can go to a worker."""

    name: str | None = None
    """None for self-play."""
    entrant: Entrant | None = None

    def build(self, loaded: LoadedAgents, limits: Limits) -> Agent | None:
        if (entrant := self.entrant) is None:
            return Pool(loaded.game) if self.name == POOL else None
        if problem := loaded.problem(entrant, limits):
            raise InputError(f"the opponent {entrant.info.label} cannot start: {problem.cause}")
        build = functools.partial(loaded.agent, entrant, limits)
        return in_other_seats(loaded.game, build, entrant.recipe.in_process)


def find_opponent(context: Context, opponent: AgentLike | None) -> Opponent:
    if opponent in (None, "self"):
        return Opponent()
    if context.game.players == 1:
        raise InputError(f"{context.source.label} has one player, so it takes no --opponent")
    if context.game.rules.team:
        notice("In a team, --opponent names the learner's teammates. It is validated without them.")
    if opponent == POOL:
        return Opponent(POOL)
    entrant = context.roster.single(opponent, "--opponent")
    return Opponent(entrant.info.spec, entrant)
