"""`choose(turn)`: the simplest way to write an agent."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.engine.rules import Array
from arena.engine.states import States
from arena.engine.table import Batch


class Position:
    """A state to look ahead in. It never changes: `play` returns a new one."""

    def __init__(self, game: Game, states: States, index: int) -> None:
        self._game = game
        self._states = states.take([index])

    @property
    def done(self) -> bool:
        return bool(self._states[0]["done"])

    @property
    def player(self) -> int:
        return int(self._states[0]["player"])

    @property
    def score(self) -> list[float]:
        return [float(score) for score in self._states[0]["score"]]

    def legal(self) -> list[int]:
        mask = np.zeros(self._game.action_count, np.bool_)
        if len(mask) and not self.done:
            self._game.legal(self._states[0], mask)
        return np.flatnonzero(mask).tolist()

    def play(self, action: Any) -> "Position":
        if self.done or (self._game.discrete and action not in self.legal()):
            raise ValueError(f"cannot play {action!r}; the legal actions are {self.legal()}")
        after = Position(self._game, self._states, 0)
        move = int(action) if self._game.discrete else np.asarray(action, np.float64)
        self._game.step(after._states[0], move)
        return after


class Turn:
    """What a bot is shown when it must move."""

    def __init__(self, game: Game, batch: Batch, index: int) -> None:
        self._game, self._batch, self._index = game, batch, index
        self.observation: Array = batch.observations[index]
        self.legal: list[int] = np.flatnonzero(batch.legal[index]).tolist()
        self.player = int(batch.players[index])
        self.memory: dict[Any, Any] = batch.memory[index]

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(int(self._batch.keys[self._index]))

    @cached_property
    def state(self) -> Position | None:
        if not self._game.rules.copyable:
            return None
        return Position(self._game, self._batch.states, self._index)


class FunctionAgent(Agent):
    """Calls `choose` in this process, with the global generators seeded and then put back."""

    def __init__(self, game: Game, choose: Callable[[Turn], Any]) -> None:
        self.game = game
        self._choose = choose

    def act(self, batch: Batch) -> list[Any]:
        saved = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            return [self._ask(batch, index) for index in range(len(batch))]
        finally:
            random.setstate(saved[0])
            np.random.set_state(saved[1])  # noqa: NPY002

    def _ask(self, batch: Batch, index: int) -> Any:
        key = int(batch.keys[index])
        random.seed(key)
        np.random.seed(key % 2**32)  # noqa: NPY002
        return self._choose(Turn(self.game, batch, index))
