"""Steps one game at a time, for agents that take no more: a batch of one is mostly overhead."""

from abc import abstractmethod
from typing import Any

import numpy as np

from arena.engine.actions import NO_ACTION
from arena.engine.agent import Agent
from arena.engine.chance import derive_key
from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames, any_legal
from arena.engine.rules import Array
from arena.engine.states import States

GAME_OVER = -1


class Decision:
    """A move that is due in one game. Its arrays are the referee's, and last only for that move."""

    def __init__(self, live: LiveGames) -> None:
        game = live.game
        self.live = live
        self.row = self.player = self.key = self.run_key = 0
        # The arrays are views of these, which are quicker to index and to send.
        self.mask_bytes = bytearray(game.action_count)
        self.observation_bytes = bytearray(game._observation_type.itemsize)
        space = game.rules.observation
        self.mask: Array = np.ndarray(game.action_count, np.bool_, self.mask_bytes)
        self.observation: Any = np.ndarray(space.shape, space.dtype, self.observation_bytes)

    @staticmethod
    def first_in(batch: Batch) -> "Decision":
        due = Decision(batch._live)
        due.row, due.player = int(batch.rows[0]), int(batch.players[0])
        due.key, due.run_key = int(batch.keys[0]), batch.run_key
        due.mask[:] = batch._masks[0]
        if batch._live.game.rules.json:
            due.observation = batch.observations[0]
        else:
            due.observation[...] = batch.observations[0]
        return due

    def batch(self) -> Batch:
        rows, keys = np.array([self.row], np.int64), np.array([self.key], np.int64)
        batch = Batch(self.live, rows, self.mask[None].copy(), keys, self.run_key)
        batch.players = np.array([self.player], np.int64)  # Or it would read every game's.
        return batch


class SerialAgent(Agent):
    """Plays one game to its end before it begins the next."""

    batch_size = 1

    @abstractmethod
    def decide(self, due: Decision) -> Any:
        """An action, which the referee has yet to check."""

    def act(self, batch: Batch) -> list[Any]:
        if len(batch) > 1:
            raise ValueError("this agent plays one game at a time")
        return [self.decide(Decision.first_in(batch))]


@kernel
def advance(
    game: Game, states: States, row: int, key: int, mask: Array, observation: Array, action: int
) -> tuple[int, int]:
    """Play a legal action or none, and fill in the next decision: all of a move's work in one call.

    `key` is the game's. Returns the seat to move or `GAME_OVER`, and that move's key.
    """
    state = states[row]
    if action != NO_ACTION:
        game.step(state, action)
    if state["done"]:
        return GAME_OVER, 0
    if not 0 <= state["player"] < game.players:
        raise ValueError("`player` is not one of the game's seats")
    game.legal(state, mask)
    if not any_legal(mask):
        raise RuntimeError("an unfinished game has no legal action")
    observation.fill(0)
    game.observe(state, observation)
    return int(state["player"]), derive_key(key, state["steps"])
