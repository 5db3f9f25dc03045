"""Turning, walking and breaking blocks."""

import math

import arena
from arena import State
from arena_games.minecraft import world
from arena_games.minecraft.world import BROKEN_TOWER, EMPTY, SIDE, STONE, TOWER

# An action is the sum of at most one from each line.
FORWARD, BACK = 1, 2
RIGHT, LEFT = 3, 6
BREAK = 9

TOWERS, CLEARING = 10, 3  # Towers stand at least `CLEARING` cells from the centre in x or y.
START_HEADING_STEP = 15
STRIDE, HALF_WIDTH = 1 / 3, 0.25
STONE_SCORE = -0.01
BONUS_PER_BLOCK_NEARER, BONUS_FOR_AIM = 0.03, 0.1


def start(state: State) -> None:
    centre = SIDE // 2
    state["x"] = state["y"] = centre + 0.5
    headings = 360 // START_HEADING_STEP
    state["heading"] = START_HEADING_STEP * arena.random_int(state, headings)
    placed = 0
    while placed < TOWERS:
        y, x = divmod(arena.random_int(state, SIDE * SIDE), SIDE)
        if state["cells"][y, x] == EMPTY and max(abs(x - centre), abs(y - centre)) >= CLEARING:
            state["cells"][y, x] = TOWER
            placed += 1


def step(state: State, action: int) -> None:
    turn, walk = action % BREAK // RIGHT, action % RIGHT
    state["heading"] = (state["heading"] + _sign(turn) * state["turn"]) % 360
    dx, dy = world.gaze(state)
    if walk:
        stride = _sign(walk) * STRIDE
        state["x"] = _slide(state, state["x"], stride * dx, state["y"], True)
        state["y"] = _slide(state, state["y"], stride * dy, state["x"], False)
    if action >= BREAK:
        _break(state, dx, dy)


def _sign(choice: int) -> int:
    """0 for neither, 1 for right or forward, -1 for left or back."""
    return -1 if choice == 2 else int(choice)


def _slide(state: State, position: float, shift: float, beside: float, along_x: bool) -> float:
    """Move along one axis, stopping flush against a block. `beside` is the other coordinate."""
    moved = position + shift
    front = math.floor(moved + math.copysign(HALF_WIDTH, shift))
    for lane in range(math.floor(beside - HALF_WIDTH), math.ceil(beside + HALF_WIDTH)):
        cell = state["cells"][lane, front] if along_x else state["cells"][front, lane]
        if cell != EMPTY:
            return front + 0.5 - math.copysign(0.5 + HALF_WIDTH, shift)
    return moved


def _break(state: State, dx: float, dy: float) -> None:
    x, y = int(state["x"]), int(state["y"])
    while True:
        distance, _, x, y, _ = world.next_crossing(state, dx, dy, x, y, state["reach"])
        if distance > state["reach"]:
            return
        if state["cells"][y, x] != BROKEN_TOWER:
            break
    if state["cells"][y, x] == STONE:
        state["stone_hits"] += 1
    else:
        state["cells"][y, x] = BROKEN_TOWER
        state["blocks"] += 1
    state["score"][0] = state["blocks"] + STONE_SCORE * state["stone_hits"]
    state["done"] = state["blocks"] == TOWERS


def shaping(state: State) -> float:
    """Credit for nearing and facing the closest tower. Losing it all costs less than a block."""
    nearest, to_x, to_y = math.inf, 0.0, 0.0
    for y in range(SIDE):
        for x in range(SIDE):
            if state["cells"][y, x] == TOWER:
                away_x, away_y = x + 0.5 - state["x"], y + 0.5 - state["y"]
                distance = math.sqrt(away_x * away_x + away_y * away_y)
                if distance < nearest:
                    nearest, to_x, to_y = distance, away_x, away_y
    if nearest == math.inf:
        return BONUS_FOR_AIM
    dx, dy = world.gaze(state)
    aim = (dx * to_x + dy * to_y) / nearest
    return float(BONUS_FOR_AIM * aim - BONUS_PER_BLOCK_NEARER * nearest)


def stats(state: State) -> dict[str, float]:
    return {"blocks": int(state["blocks"])}
