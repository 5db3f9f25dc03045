"""One tick of the dungeon, after Zelda in the General Video Game AI framework."""

import numpy as np

import arena
from arena import State
from arena_games.zelda.grid import DIRECTIONS, distances, neighbour

NOTHING, SWING, FIRST_MOVE = range(3)  # The action `FIRST_MOVE + direction` turns or walks.
DEAD, QUICK, NORMAL, SLOW = range(4)  # Monster kinds, numbered as in level files.
MOVE_PERIOD, TURN_PERIOD = np.array([0, 2, 4, 8]), np.array([0, 7, 9, 13])  # Ticks, by kind.
NOWHERE = 0  # Dead monsters lie in this corner of the wall, which nothing can touch.
SWORD_TICKS = 6
KEY_SCORE, KILL_SCORE, DEATH_SCORE, DOOR_SCORE = 1, 2, -1, 10
BONUS_PER_MOVE = 0.1


def face_randomly(state: State) -> None:
    state["facing"] = arena.random_int(state, DIRECTIONS)
    for monster in range(len(state["monster_facing"])):
        state["monster_facing"][monster] = arena.random_int(state, DIRECTIONS)


def step(state: State, action: int) -> None:
    if state["sword_ticks"]:
        state["sword_ticks"] -= 1
    _act(state, action)
    _fight(state)
    if not state["done"]:
        _use_key_and_door(state)
    if not state["done"]:
        _move_monsters(state)
        _fight(state)


def _act(state: State, action: int) -> None:
    ahead = faced_cell(state)
    if action == SWING and not state["sword_ticks"]:
        state["sword"] = ahead
        state["sword_ticks"] = SWORD_TICKS
    elif action == FIRST_MOVE + int(state["facing"]):
        locked = ahead == state["door"] and not state["has_key"]
        if not (locked or state["walls"][ahead]):
            state["avatar"] = ahead
    elif action >= FIRST_MOVE:
        state["facing"] = action - FIRST_MOVE


def faced_cell(state: State) -> int:
    return neighbour(state, state["avatar"], state["facing"])


def _fight(state: State) -> None:
    """The sword kills first, so it protects an avatar that stands on it."""
    for monster in range(len(state["monster_cell"])):
        cell = state["monster_cell"][monster]
        if cell == state["sword"] and state["sword_ticks"]:
            state["monster_kind"][monster] = DEAD
            state["monster_cell"][monster] = NOWHERE
            state["kills"] += 1
            state["score"][0] += KILL_SCORE
        elif cell == state["avatar"]:
            state["score"][0] += DEATH_SCORE
            state["done"] = True


def _use_key_and_door(state: State) -> None:
    if state["avatar"] == state["key"] and not state["has_key"]:
        state["has_key"] = True
        state["score"][0] += KEY_SCORE
    elif has_won(state):
        state["score"][0] += DOOR_SCORE
        state["done"] = True


def _move_monsters(state: State) -> None:
    tick = state["steps"] + 1
    for monster in range(len(state["monster_cell"])):
        kind = state["monster_kind"][monster]
        if kind == DEAD:
            continue
        if tick % TURN_PERIOD[kind] == 0:
            state["monster_facing"][monster] = arena.random_int(state, DIRECTIONS)
        if tick % MOVE_PERIOD[kind] == 0:
            cell, facing = state["monster_cell"][monster], state["monster_facing"][monster]
            ahead = neighbour(state, cell, facing)
            if not (state["walls"][ahead] or ahead == state["door"] or has_monster(state, ahead)):
                state["monster_cell"][monster] = ahead


def has_monster(state: State, cell: int) -> bool:
    found = False
    for monster in range(len(state["monster_cell"])):
        found |= state["monster_cell"][monster] == cell
    return found


def has_won(state: State) -> bool:
    return bool(state["avatar"] == state["door"])


def moves_to_win(state: State) -> int:
    """The length of the shortest way to the door by the key, ignoring monsters and turns."""
    moves = distances(state, state["avatar"] if state["has_key"] else state["key"])
    return int(moves[state["avatar"]] + moves[state["door"]])


def shaping(state: State) -> float:
    """Credit for each move along the way, since an untrained player seldom finds the key."""
    return -BONUS_PER_MOVE * moves_to_win(state)


def stats(state: State) -> dict[str, float]:
    return {"won": int(has_won(state)), "kills": int(state["kills"])}
