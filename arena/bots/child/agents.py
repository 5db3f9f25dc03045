"""Runs an `Agent` in a bot's process, on batches of one game."""

import sys
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from arena.bots.child.game import RemoteGame
from arena.bots.turn import seed_globals
from arena.engine.actions import read_actions
from arena.engine.agent import Agent
from arena.engine.live import Batch
from arena.engine.rules import Array
from arena.engine.states import States


class AgentBot:
    def __init__(self, remote: RemoteGame, agent: Agent, seeded: bool) -> None:
        self._remote, self._agent, self._seeded = remote, agent, seeded
        self.prepare: Callable[[], None] | None = agent.prepare

    def move(self) -> Any:
        if self._seeded:
            seed_globals(self._remote.key)
        try:
            actions = self._agent.act(_SentBatch(self._remote))
        finally:
            sys.stderr.write(self._agent.take_log())
        read_actions(self._remote.game, actions, 1)  # Raises unless there is exactly one.
        return actions[0]


class _SentBatch(Batch):
    """A batch whose games are in the referee's process."""

    def __init__(self, remote: RemoteGame) -> None:
        live: Any = SimpleNamespace(game=remote.game)
        rows, keys = np.zeros(1, np.int64), np.array([remote.key], np.int64)
        masks = np.frombuffer(bytearray(remote.mask), np.bool_)[None]
        super().__init__(live, rows, masks, keys, remote.run_key)
        self._remote = remote
        self.observations = np.array([remote.observation])
        self.players = np.array([remote.player], np.int64)
        self.memory = [remote.memory]
        self.time_left = remote.time_left

    @cached_property
    def states(self) -> States:
        if not self._remote.setup.copyable:
            return super().states  # Which explains why there are none.
        return self._remote.states().take(self.rows)

    @cached_property
    def history(self) -> list[list[Any] | None]:
        return [self._remote.history()][: len(self)]

    def where(self, chosen: Array) -> Batch:
        part = _SentBatch(self._remote)
        for name in ("rows", "_masks", "keys", "observations", "players"):
            setattr(part, name, getattr(part, name)[chosen])
        part.memory = part.memory[: len(part)]
        return part
