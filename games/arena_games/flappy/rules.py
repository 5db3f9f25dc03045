"""FlappyBird from the PyGame Learning Environment, frame for frame.

Lengths are pixels on a 288x512 screen, and y grows downwards. A pipe's x is its centre, and its
`top` is the upper edge of its gap.
"""

import arena
from arena import Array, State

WIDTH, HEIGHT = 288, 512
BIRD_X, BIRD_WIDTH, BIRD_HEIGHT = 57, 34, 24
PIPES, PIPE_WIDTH, PIPE_SPACING, PIPE_SPEED = 3, 52, 144, 4
FIRST_PIPE_X, RETURNING_PIPE_X = 340, 397.6
TOUCHING_FROM, TOUCHING_TO = 31, 100  # A pipe between these x can hit the bird.
SCORING_FROM, SCORING_TO = 79, 83
LOWEST_Y = 380.48
THRUST, MAX_FALL_SPEED = 9, 10
FLAP = 1
STALL_COST = 0.004


def start(state: State) -> None:
    state["y"] = HEIGHT // 2
    for pipe in range(PIPES):
        state["pipe_x"][pipe] = FIRST_PIPE_X + pipe * PIPE_SPACING
        state["pipe_top"][pipe] = _draw_top(state)


def _draw_top(state: State) -> int:
    gap = int(state["pipe_gap"])
    highest, lowest = gap // 4, int(242.688 - gap / 2)
    return highest + arena.random_int(state, lowest - highest + 1)


def step(state: State, action: int) -> None:
    if action == FLAP:
        state["speed"] = 0
        state["stalls"] += state["thrusting"]
    crashed = _meet_pipes(state) or state["y"] <= 0 or state["y"] >= LOWEST_Y
    _fly(state, action == FLAP or state["steps"] == 0)
    for pipe in range(PIPES):
        state["pipe_x"][pipe] -= PIPE_SPEED

    state["score"][0] = state["pipes"]
    if crashed:
        state["score"][0] += state["crash_reward"]
        state["done"] = True
    elif state["pipes"] >= state["max_pipes"]:
        state["done"] = True
        state["truncated"] = True


def _meet_pipes(state: State) -> bool:
    """Score and recycle pipes. Returns whether the bird hit one."""
    crashed = False
    for pipe in range(PIPES):
        x, top = state["pipe_x"][pipe], state["pipe_top"][pipe]
        if TOUCHING_FROM < x < TOUCHING_TO:
            crashed |= state["y"] <= top or state["y"] + BIRD_HEIGHT > top + state["pipe_gap"]
        if SCORING_FROM < x <= SCORING_TO:
            state["pipes"] += 1
        if x < -PIPE_WIDTH:
            state["pipe_x"][pipe] = RETURNING_PIPE_X
            state["pipe_top"][pipe] = _draw_top(state)
    return crashed


def _fly(state: State, flapping: bool) -> None:
    if state["thrusting"]:
        state["thrusting"] = False
    else:
        if state["speed"] < MAX_FALL_SPEED:
            state["speed"] += 1
        if flapping:
            state["speed"] -= THRUST
            state["thrusting"] = True
    state["y"] += state["speed"]


def next_pipe(state: State) -> int:
    """The nearest pipe that the bird has not cleared. The one after it has the next index."""
    nearest, nearest_x = 0, 1e9
    for pipe in range(PIPES):
        if TOUCHING_FROM < state["pipe_x"][pipe] < nearest_x:
            nearest, nearest_x = pipe, state["pipe_x"][pipe]
    return nearest


def observe(state: State, out: Array) -> None:
    out[0] = state["y"]
    out[1] = state["speed"]
    nearest = next_pipe(state)
    for ahead in range(2):
        pipe = (nearest + ahead) % PIPES
        out[2 + 3 * ahead] = state["pipe_x"][pipe] - TOUCHING_FROM
        out[3 + 3 * ahead] = state["pipe_top"][pipe]
        out[4 + 3 * ahead] = state["pipe_top"][pipe] + state["pipe_gap"]


def shaping(state: State) -> float:
    """Credit for flying further and for crashing nearer the gap, which ranks equal scores.

    A flap straight after a flap stalls the bird. Left free, learners settle on flapping at every
    frame to climb, which is half as fast and cannot reach the highest gaps from the lowest.
    """
    flown = state["steps"] * PIPE_SPEED / PIPE_SPACING - STALL_COST * state["stalls"]
    if not state["done"] or state["truncated"]:
        return float(flown)
    gap_centre = state["pipe_top"][next_pipe(state)] + state["pipe_gap"] / 2
    return float(flown - abs(state["y"] + BIRD_HEIGHT / 2 - gap_centre) / WIDTH)


def stats(state: State) -> dict[str, float]:
    return {"pipes": int(state["pipes"])}
