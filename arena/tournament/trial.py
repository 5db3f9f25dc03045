"""Finds agents that can be given many long episodes at once, from the first block on.

Blocks otherwise begin with one round and grow. Each costs as many turns as its longest episode,
so with episodes of thousands of steps, growing takes longer than the run itself.
"""

import numpy as np

from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.engine.kernels import working_clock
from arena.engine.table import Table

_LONG_EPISODE = 5000
_GAMES, _TRIES = 128, 3
_QUICK_SECONDS = 1e-3  # For one move in each of those games.


def first_block_size(game: Game, agent: Agent, max_moves: int) -> int:
    """Times the agent on games that are then thrown away, which acting cannot remember."""
    steps = game.rules.max_steps
    long_and_bounded = game.players == 1 and _LONG_EPISODE < steps <= max_moves // 8
    if not (long_and_bounded and game.compiled and agent.batch_size is None):
        return 1
    for count in (1, _GAMES):  # One game first, in case the agent is very slow.
        try:
            if not any(_seconds(game, agent, count) < _QUICK_SECONDS for _ in range(_TRIES)):
                return 1
        except (Exception, SystemExit):
            return 1  # The referee will find out who is to blame.
    return min(_GAMES, max_moves // steps)


def _seconds(game: Game, agent: Agent, count: int) -> float:
    batch = Table(game, np.arange(count), np.arange(count)).batch()
    started = working_clock()
    agent.act(batch)
    return working_clock() - started
