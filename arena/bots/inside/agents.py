"""Runs an `Agent` in a bot's process, on batches of one game."""

import sys
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from arena.bots.inside.seat import Seat
from arena.bots.turn import seed_globals
from arena.engine.agent import Agent
from arena.engine.rules import Array
from arena.engine.states import States
from arena.engine.table import Batch
from arena.referee.actions import read_actions


class AgentPlayer:
    def __init__(self, seat: Seat, agent: Agent, seeded: bool) -> None:
        self._seat, self._agent, self._seeded = seat, agent, seeded
        self.prepare: Callable[[], None] | None = agent.prepare

    def move(self) -> Any:
        if self._seeded:
            seed_globals(self._seat.key)
        try:
            actions = self._agent.act(_SentBatch(self._seat))
        finally:
            sys.stderr.write(self._agent.take_log())
        read_actions(self._seat.game, actions, 1)  # Raises unless there is exactly one.
        return actions[0]


class _SentBatch(Batch):
    """A batch whose table is in the referee's process."""

    def __init__(self, seat: Seat) -> None:
        table: Any = SimpleNamespace(game=seat.game)
        rows, keys = np.zeros(1, np.int64), np.array([seat.key], np.int64)
        super().__init__(table, rows, seat.mask[None], keys, seat.run_key)
        self._seat = seat
        self.observations = seat.observation[None]
        self.players = np.array([seat.player], np.int64)
        self.memory = [seat.memory]
        self.time_left = seat.time_left

    @cached_property
    def states(self) -> States:
        if not self._seat.setup.copyable:
            return super().states  # Which explains why there are none.
        return self._seat.states().take(self.rows)

    def where(self, chosen: Array) -> Batch:
        part = _SentBatch(self._seat)
        for name in ("rows", "masks", "keys", "observations", "players"):
            setattr(part, name, getattr(part, name)[chosen])
        part.memory = part.memory[: len(part)]
        return part
