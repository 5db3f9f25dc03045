"""A map as its player would see it: from the middle, and turned so that the player faces up.

What is learned in one place and direction then holds in every other.
"""

import numpy as np

import arena
from arena import Array
from arena_plugins.qlearning.design import Design


class Centring:
    def __init__(self, design: Design, planes: int, actions: int) -> None:
        self._side = 2 * design.sight + 1
        self._markers = _numbers("player_planes", design.player_planes, planes)
        self._shown = np.setdiff1d(np.arange(planes), self._markers)
        self._orders = np.tile(np.arange(actions), (len(self._markers), 1))
        for turns in range(1, len(self._markers)):
            moves = _numbers("moves", design.moves, actions)
            self._orders[turns, moves] = np.roll(moves, turns)

    def __call__(self, frames: Array) -> tuple[Array, Array]:
        """Each frame's view, and the number that each of the game's actions has in that view."""
        views = np.zeros((len(frames), len(self._shown), self._side, self._side), np.float32)
        return views, self._orders[_draw_views(frames, self._markers, self._shown, views)]


def _numbers(option: str, text: str, count: int) -> Array:
    numbers = [int(number) for number in text.split("/")]
    if max(numbers) >= count or len(set(numbers)) < len(numbers):
        raise arena.InputError(f"{option}={text} should be different numbers from 0 to {count - 1}")
    return np.array(numbers)


@arena.kernel
def _draw_views(frames: Array, markers: Array, shown: Array, views: Array) -> Array:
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
