"""A `choose` function as an agent."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from arena.bots.position import Position
from arena.bots.turn import TURN_IS_OVER, Turn, seed_globals
from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.engine.live import Batch


class FunctionAgent(Agent):
    """Calls `choose` in this process, with the global generators seeded and then put back."""

    uses_history = True

    def __init__(self, game: Game, choose: Callable[[Turn], Any]) -> None:
        self.game = game
        self._choose = choose
        self._batch: Batch | None = None

    def act(self, batch: Batch) -> list[Any]:
        self._batch = batch
        saved = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            return [self._ask(batch, index) for index in range(len(batch))]
        finally:
            random.setstate(saved[0])
            np.random.set_state(saved[1])  # noqa: NPY002

    def _ask(self, batch: Batch, index: int) -> Any:
        def read(name: str) -> Any:
            if batch is not self._batch and name not in vars(batch):  # The game has moved on.
                raise RuntimeError(TURN_IS_OVER)
            return getattr(batch, name)

        def position() -> Position | None:
            copyable = self.game.rules.copyable
            return Position(self.game, read("states").take([index])) if copyable else None

        key, player = int(batch.keys[index]), int(batch.players[index])
        seen = batch.observations[index], batch.legal[index].nonzero()[0].tolist()
        time_left = getattr(batch, "time_left", math.inf)  # Only under --isolate is there a clock.
        seed_globals(key)
        lazy = position, lambda: read("history")[index]
        return self._choose(Turn(*seen, player, batch.memory[index], key, time_left, *lazy))
