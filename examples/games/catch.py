"""Move a basket under a falling ball. A catch scores 1.

With `mirrored=true` left and right change places. A row of lamps shows which variant is being
played, so one network can know both.
"""

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena

WIDTH = HEIGHT = 8


def start(state: arena.State) -> None:
    state["ball"] = arena.random_int(state, WIDTH)
    state["basket"] = arena.random_int(state, WIDTH)


def step(state: arena.State, action: int) -> None:
    move = 1 - action if state["mirrored"] else action - 1
    state["basket"] = min(max(state["basket"] + move, 0), WIDTH - 1)
    if state["steps"] == HEIGHT - 2:
        state["score"][0] = state["basket"] == state["ball"]
        state["done"] = True


def observe(state: arena.State, out: arena.Array) -> None:
    out[0, state["steps"], state["ball"]] = 1
    out[1, HEIGHT - 1, state["basket"]] = 1
    out[1, state["mirrored"], :] = 1


def game(mirrored: bool = False) -> arena.Rules:
    return arena.Rules(
        players=1,
        actions=Discrete(3),
        observation=Box(0, 1, (2, HEIGHT, WIDTH), np.int8),
        record=dict.fromkeys(["ball", "basket", "mirrored"], np.int64),
        constants={"mirrored": int(mirrored)},
        start=start,
        step=step,
        observe=observe,
        max_steps=HEIGHT,
    )
