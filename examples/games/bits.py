"""Flip one bit a step until the row matches its target. Each step that leaves it wrong costs 1."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena


def start(state: arena.State) -> None:
    for index in range(len(state["bits"])):
        state["bits"][index] = 2 * arena.random_int(state, 2) - 1
        state["target"][index] = 2 * arena.random_int(state, 2) - 1


def step(state: arena.State, action: int) -> None:
    state["bits"][action] *= -1
    if (state["bits"] == state["target"]).all():
        state["solved"], state["done"] = 1, True
    else:
        state["score"][0] -= 1


def observe(state: arena.State, out: arena.Array) -> None:
    for index in range(len(state["bits"])):
        out[0, index], out[1, index] = state["bits"][index], state["target"][index]


def matched(achieved: arena.Array, desired: arena.Array) -> arena.Array:
    return np.all(achieved == desired, axis=1)


def game(size: int = 20) -> arena.Rules:
    return arena.Rules(
        players=1,
        actions=Discrete(size),
        observation=Box(-1, 1, (2, size), np.int8),
        record={"bits": (np.int8, size), "target": (np.int8, size), "solved": np.int8},
        start=start,
        step=step,
        observe=observe,
        max_steps=size,
        stats=["solved"],
        goal=arena.Goal(
            achieved=slice(0, size),
            desired=slice(size, 2 * size),
            reward=lambda achieved, desired: matched(achieved, desired) - 1.0,
            ends=matched,
        ),
    )
