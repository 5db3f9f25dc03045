"""`--opponent pool`: the learner's past selves, favouring those that it still loses to."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arena.engine.agent import Agent, RandomMoves
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.rules import Array

POOL = "pool"
MOST_MEMBERS = 8  # Each is asked apart, so more would slow every step.
_LEAST_WEIGHT = 0.02  # A beaten member still plays, or the learner would forget how to beat it.
_MEMBER = object()


class Pool(Agent):
    """Each game draws one member, who plays it to the end. The first member moves at random."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.members: list[Agent] = [RandomMoves(game)]
        self.shares = np.ones(1)

    def admit(self, new_members: list[Agent], score_against: Callable[[Agent], float]) -> None:
        """Weigh every member by the learner's score against it, from 0 to 1. The weakest leave."""
        members = [*self.members, *new_members]
        weights = np.array([(1 - score_against(each)) ** 2 + _LEAST_WEIGHT for each in members])
        kept = np.sort(np.argsort(weights, kind="stable")[-MOST_MEMBERS:])
        self.members = [members[index] for index in kept]
        self.shares = weights[kept] / weights[kept].sum()
        for member in self.members:
            member.prepare()

    def act(self, batch: Batch) -> Array:
        draws = np.searchsorted(self.shares.cumsum()[:-1], batch.keys / 2**62, side="right")
        playing = [
            memory.setdefault(_MEMBER, self.members[draw])
            for memory, draw in zip(batch.memory, draws.tolist(), strict=True)
        ]
        actions: Any = batch.random_actions()
        for member in dict.fromkeys(playing):
            theirs = np.array([each is member for each in playing])
            actions[theirs] = member.act(batch.where(theirs))
        return actions
