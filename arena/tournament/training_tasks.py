"""The processes that a training run's own tasks use: here, or on a cluster."""

import contextlib
import functools
from collections.abc import Iterator

from arena.engine.agent import Agent, Limits
from arena.engine.game import Game
from arena.loading.context import Context
from arena.loading.games import GameSource
from arena.loading.opponents import Opponent
from arena.plugins.specs import AgentSpec
from arena.tournament.pool import task_pool
from arena.tournament.workers import loaded_in_worker
from arena.training.tasks import Processes


@contextlib.contextmanager
def training_processes(
    context: Context, learner: AgentSpec, opponent: Opponent, cluster: str | None
) -> Iterator[Processes]:
    """None starts until the trainer submits a task."""
    load = functools.partial(_load, context.source, opponent, context.limits)
    with task_pool(context.jobs, cluster, [context.source, learner, opponent.entrant]) as pool:
        yield Processes(pool, bool(cluster), load)


def _load(source: GameSource, opponent: Opponent, limits: Limits) -> tuple[Game, Agent | None]:
    loaded = loaded_in_worker(source)
    return loaded.game, opponent.build(loaded, limits) if opponent.entrant else None
