"""One episode of a PLE game. Each is built afresh, because PLE's own reset leaves state behind."""

import contextlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pygame

from arena_games.ple.private_copy import private_ple


class _Generator(np.random.RandomState):
    def random_integers(self, low: Any, high: Any = None, size: Any = None) -> Any:
        """The same numbers as NumPy's, which warns that it is deprecated at every call."""
        return self.randint(low, high + 1, size)


class Episode:
    def __init__(
        self, name: str, options: Mapping[str, Any], seed: int, rewards: Mapping[str, float]
    ) -> None:
        ple = private_ple()
        self._origin = name, options, seed, rewards
        self.game = getattr(ple.games, name)(**options)
        generator = _Generator([seed % 2**32, seed >> 32])
        self._engine = ple.PLE(self.game, reward_values=rewards, rng=generator)
        self._engine.reset_game()
        self._keys = [None, *self.game.actions.values()]
        self.figures = _flatten(self.game.getGameState())
        """The game's state as numbers; none if it offers only pixels."""

    @property
    def action_names(self) -> list[str]:
        return ["wait", *self.game.actions]

    def act(self, action: int) -> None:
        self._engine.act(self._keys[action])
        # Pixelcopter cannot describe a player who has left the cave; the last figures stand.
        with contextlib.suppress(IndexError, AttributeError):
            self.figures = _flatten(self.game.getGameState())

    def screen(self) -> pygame.Surface:
        """PLE draws only as it steps, so the first picture comes from a twin that waits a step."""
        if self._engine.getFrameNumber() > 0:
            return self.game.screen
        twin = Episode(*self._origin)
        twin.act(0)
        return twin.screen()


def _flatten(state: Mapping[str, Any] | None) -> list[float]:
    """Every plain number in PLE's order, then a fixed-size summary of the lists that grow."""
    if state is None:
        return []
    figures = [float(value) for value in state.values() if isinstance(value, Real)]
    if "snake_body" in state:
        figures += [len(state["snake_body"]), *state["snake_body_pos"][1]]
    for kind, places in state.get("creep_pos", {}).items():
        nearest = places[np.argmin(state["creep_dist"][kind])] if places else (-1, -1)
        figures += nearest
    return figures
