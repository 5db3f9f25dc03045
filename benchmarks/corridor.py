"""A game that needs memory: a sign names a door, and a long corridor of decoys comes before it.

The right door scores 1, and a guess scores a quarter on average. Actions do nothing before the
doors, so a player cannot leave itself a note, and the walk outlasts the longest stack of frames.
"""

import numpy as np
from gymnasium.spaces import Box, Discrete

import arena

DOORS = 4
AT_SIGN, AT_DOORS = DOORS, DOORS + 1  # These flags follow one for the number on show.


def start(state: arena.State) -> None:
    state["answer"] = state["shown"] = arena.random_int(state, DOORS)


def step(state: arena.State, action: int) -> None:
    state["shown"] = arena.random_int(state, DOORS)
    if state["steps"] == state["length"]:
        state["score"][0] = action == state["answer"]
        state["done"] = True


def observe(state: arena.State, out: arena.Array) -> None:
    out[state["shown"]] = 1
    out[AT_SIGN] = state["steps"] == 0
    out[AT_DOORS] = state["steps"] == state["length"]


def game(length: int = 40) -> arena.Rules:
    return arena.Rules(
        players=1,
        actions=Discrete(DOORS),
        observation=Box(0, 1, (DOORS + 2,)),
        record=dict.fromkeys(["answer", "shown", "length"], np.int64),
        constants={"length": length},
        start=start,
        step=step,
        observe=observe,
        max_steps=length + 2,
    )
