"""A slow game in plain Python: push a puck to the middle of a table, and keep it there.

Each step integrates its motion in thousands of small parts, which takes about a millisecond of
processor time. It never sleeps, so more processes help only by using more cores.
"""

import math

from gymnasium.spaces import Box, Discrete

import arena

PUSHES = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
SECONDS, PARTS, STEPS = 0.25, 4000, 24
DRAG, REACH = 1.0, 0.3


def start(state: arena.State) -> None:
    state["puck"] = (2 * arena.random_float(state) - 1, 2 * arena.random_float(state) - 1, 0.0, 0.0)


def step(state: arena.State, action: int) -> None:
    (x, y, across, down), (push_x, push_y), tick = state["puck"], PUSHES[action], SECONDS / PARTS
    for _ in range(PARTS):
        drag = DRAG * math.hypot(across, down)
        across, down = (
            across + tick * (push_x - drag * across),
            down + tick * (push_y - drag * down),
        )
        x, y = x + tick * across, y + tick * down
    state["puck"] = x, y, across, down
    state["score"][0] += math.exp(-math.hypot(x, y) / REACH)


def observe(state: arena.State, out: arena.Array) -> None:
    out[:] = state["puck"]


def game() -> arena.Rules:
    return arena.Rules(
        players=1,
        actions=Discrete(len(PUSHES)),
        observation=Box(-10, 10, (4,)),
        start=start,
        step=step,
        observe=observe,
        max_steps=STEPS,
    )
