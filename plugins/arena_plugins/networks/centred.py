"""A map of planes from its player's place, so that what is learned in one place holds in all."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box
from pydantic import BeforeValidator, Field

import arena
from arena import Array
from arena_plugins.networks.layers import plane_shape

Plane = Annotated[
    Annotated[int, Field(ge=0)] | None,
    BeforeValidator(lambda typed: None if str(typed).lower() == "none" else typed),
]
PLAYER_PLANES = {"snakes": 1, "pursuit": 0}
"""The plane that marks the player, in the built-in games that gain from a centred view."""


class Surroundings:
    """The other planes around the mark in `plane`. Whatever is beyond `sight` lies on the rim."""

    def __init__(self, space: Box, plane: int, sight: int) -> None:
        self._planes = plane_shape(space)
        count, side = self._planes[0], 2 * sight + 1
        if len(space.shape) < 3 or count < 2 or plane >= count:
            raise arena.InputError(
                f"centre_on={plane} needs a map with that plane and another, "
                f"not observations of shape {space.shape}"
            )
        self.settings = np.array([plane, sight])
        self._shown = np.setdiff1d(np.arange(count), plane)
        low, high = min(space.low.min(), 0), space.high.max()
        self.space = Box(low, high, (count - 1, side, side), np.dtype(space.dtype).type)

    def __call__(self, observations: Array) -> Array:
        views = np.zeros((len(observations), *self.space.shape), self.space.dtype)
        draw_views(observations.reshape(-1, *self._planes), self.settings[:1], self._shown, views)
        return views


@arena.kernel
def draw_views(frames: Array, markers: Array, shown: Array, views: Array) -> Array:
    """Returns each player's quarter turns from facing up."""
    count, _, rows, cols = frames.shape
    sight = views.shape[-1] // 2
    turns = np.zeros(count, np.int64)
    for index in range(count):
        turns[index], player_row, player_col = _find_player(frames[index], markers)
        for plane in range(len(shown)):
            marks = frames[index, shown[plane]]
            for row in range(rows):
                for col in range(cols):
                    if marks[row, col]:
                        down = min(max(row - player_row, -sight), sight)
                        across = min(max(col - player_col, -sight), sight)
                        for _ in range(turns[index]):
                            down, across = -across, down
                        views[index, plane, sight + down, sight + across] = marks[row, col]
    return turns


def _find_player(frame: Array, markers: Array) -> tuple[int, int, int]:
    for turns in range(len(markers)):
        for row in range(frame.shape[1]):
            for col in range(frame.shape[2]):
                if frame[markers[turns], row, col]:
                    return turns, row, col
    return 0, 0, 0
