"""A new level for every seed: things are scattered until they make a level worth playing."""

from typing import Any

import numpy as np

import arena
from arena import Array, State
from arena_games.zelda import rules
from arena_games.zelda.grid import distances

ROWS, COLS = 9, 13
# By difficulty: monsters, inner walls, and the least moves to the key and from it to the door.
DIFFICULTIES = [(1, 0, 3), (3, 12, 6), (5, 18, 8)]
LEAST_MOVES_TO_MONSTER = 4


def empty_room(difficulty: int) -> dict[str, Any]:
    """The fields that a state needs before `start`."""
    monsters, inner_walls, least_moves = DIFFICULTIES[difficulty]
    return {
        "cols": COLS,
        "walls": np.pad(np.zeros((ROWS - 2, COLS - 2), np.bool_), 1, constant_values=True).ravel(),
        "monster_kind": np.resize([rules.QUICK, rules.NORMAL, rules.SLOW], monsters),
        "inner_walls": np.int8(inner_walls),
        "least_moves": np.int8(least_moves),
    }


def start(state: State) -> None:
    cells = np.empty((ROWS - 2) * (COLS - 2), np.int64)
    for index in range(len(cells)):
        cells[index] = (1 + index // (COLS - 2)) * COLS + 1 + index % (COLS - 2)
    while not _scatter(state, cells):
        pass
    rules.face_randomly(state)


def _scatter(state: State, cells: Array) -> bool:
    """Deal the inner `cells` to walls, avatar, key, door and monsters. Is the level a fair one?"""
    for index in range(len(cells)):
        other = arena.random_int(state, index + 1)
        cells[index], cells[other] = cells[other], cells[index]
    walls = int(state["inner_walls"])
    for index in range(len(cells)):
        state["walls"][cells[index]] = index < walls
    state["avatar"], state["key"], state["door"] = cells[walls], cells[walls + 1], cells[walls + 2]

    from_key = distances(state, state["key"])
    if min(from_key[state["avatar"]], from_key[state["door"]]) < state["least_moves"]:
        return False

    from_avatar = distances(state, state["avatar"])
    placed = 0
    for index in range(walls + 3, len(cells)):
        if from_avatar[cells[index]] >= LEAST_MOVES_TO_MONSTER:
            state["monster_cell"][placed] = cells[index]
            placed += 1
            if placed == len(state["monster_cell"]):
                return True
    return False
