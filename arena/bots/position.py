"""`turn.state`: a position to look ahead in."""

import json
from typing import Any, Self

import numpy as np

from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.json_values import to_text
from arena.engine.live import _random_actions
from arena.engine.rules import Array
from arena.engine.states import States

_FIRST = np.zeros(1, np.int64)


class Position:
    """It never changes: `play` returns a new one."""

    __slots__ = ("_game", "_mask", "_states", "done", "player")

    def __init__(self, game: Game, states: States, action: Any = None, moves: bool = False) -> None:
        """The first of `states`, after `action` if one is given."""
        self._game = game
        self._states = states.take(_FIRST)
        self._mask = np.zeros(game.action_count, np.bool_)
        moves = moves or action is not None
        move = action if moves else _any_action(game)
        done, player = _advance(game, self._states, moves, move, self._mask)
        self.done, self.player = bool(done), int(player)

    @property
    def score(self) -> list[float]:
        return np.asarray(self._states[0]["score"], np.float64).tolist()

    @property
    def observation(self) -> Array:
        """What the player to move sees."""
        observations = self._game.blank_observations(1)
        _observe(self._game, self._states, observations)
        return observations[0]

    def legal(self) -> list[int]:
        return self._mask.nonzero()[0].tolist()

    def play(self, action: Any) -> "Position":
        if self.done:
            raise ValueError(f"cannot play {action!r}; the game is over")
        if self._game.rules.json:
            return Position(self._game, self._states, json.loads(to_text(action)), moves=True)
        if not self._game.discrete:
            space: Any = self._game.rules.actions
            point = np.clip(np.reshape(action, space.shape), space.low, space.high)
            # Rounded as the referee rounds it, so that the same action has the same effect.
            return Position(self._game, self._states, point.astype(np.float32).astype(np.float64))
        if action not in self.legal():
            raise ValueError(f"cannot play {action!r}; the legal actions are {self.legal()}")
        return Position(self._game, self._states, int(action))

    def __deepcopy__(self, _: object) -> Self:
        return self


def unplayed(game: Game) -> Position:
    """Making it loads what `play` needs."""
    blank = game.blank_states(1)
    blank[0]["done"] = True  # So that no rule is run on a state that never started.
    return Position(game, blank)


def load_kernels(game: Game) -> None:
    """All of arena's that a bot's move may call."""
    if game.rules.copyable:
        _observe(game, unplayed(game)._states, game.blank_observations(0))
    _random_actions(np.zeros((0, game.action_count), np.bool_), _FIRST[:0], _FIRST[:0])


def _any_action(game: Game) -> Any:
    """A value of the right type, so that one compiled kernel serves with and without a move."""
    return 0 if game.discrete else np.zeros(game.rules.actions.shape or ())


@kernel
def _advance(game: Game, states: States, moves: bool, action: Any, mask: Array) -> tuple[bool, int]:
    state = states[0]
    if moves:
        game.step(state, action)
    if game.action_count and not state["done"]:
        game.legal(state, mask)
    return state["done"], state["player"]


@kernel
def _observe(game: Game, states: States, observations: Array) -> None:
    for row in range(len(observations)):
        game.observe(states[row], observations[row])
