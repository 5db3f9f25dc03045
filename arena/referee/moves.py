"""Notes moves as they are played, across many games at once, and sorts them by game."""

import io
from array import array
from dataclasses import dataclass

import numpy as np

from arena.engine.game import Game
from arena.engine.kernels import kernel
from arena.engine.rules import Array
from arena.referee.actions import action_type
from arena.referee.records import NOBODY


@dataclass(frozen=True)
class Moves:
    """What was played on one table."""

    counts: Array
    """(seats, games): how many moves each seat chose."""
    actions: Array
    """The bytes of each game's actions, with its opening, one game after another."""


class MoveLog:
    """Only bytes are copied until the end, as this runs on every turn."""

    def __init__(self, game: Game, games: int) -> None:
        self._shape = game.players, games
        self._action_type = action_type(game)
        self._rows, self._actions = io.BytesIO(), io.BytesIO()
        self._turn_sizes, self._turn_seats = array("q"), array("q")

    def note(self, rows: Array, actions: Array, seat: int) -> None:
        """`seat` is NOBODY for an opening's moves."""
        self._rows.write(rows.astype(np.uint32).data)
        self._actions.write(actions.astype(self._action_type.base).data)
        self._turn_sizes.append(len(rows))
        self._turn_seats.append(seat)

    def moves(self, opening: int) -> Moves:
        rows = np.frombuffer(self._rows.getvalue(), np.uint32)
        counts = np.zeros(self._shape, np.int64)
        _count(rows, np.array(self._turn_sizes), np.array(self._turn_seats), counts)
        noted, width = np.frombuffer(self._actions.getvalue(), np.uint8), self._action_type.itemsize
        lengths = (counts.sum(axis=0) + opening) * width
        return Moves(counts, _sort_by_game(rows, noted, width, np.cumsum(lengths) - lengths))


@kernel
def _count(rows: Array, turn_sizes: Array, turn_seats: Array, counts: Array) -> None:
    start = 0
    for turn in range(len(turn_sizes)):
        if turn_seats[turn] != NOBODY:
            by_game = counts[turn_seats[turn]]
            for row in rows[start : start + turn_sizes[turn]]:
                by_game[row] += 1
        start += turn_sizes[turn]


@kernel
def _sort_by_game(rows: Array, noted: Array, width: int, ends: Array) -> Array:
    actions = np.empty(len(noted), np.uint8)
    for byte in range(len(noted)):
        row = rows[byte if width == 1 else byte // width]
        actions[ends[row]] = noted[byte]
        ends[row] += 1
    return actions
