"""2048."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.twenty48 import rules, view


def twenty48(size: Annotated[int, Field(ge=3, le=6)] = 4) -> arena.Rules:
    highest_exponent = size * size + 1  # Every cell in a chain of doublings that ends in a new 4.
    return arena.Rules(
        players=1,
        actions=Discrete(4),
        observation=Box(0, highest_exponent, (size, size), np.int8),
        record={"grid": (np.int8, (size, size))},
        start=rules.start,
        legal=rules.legal,
        step=rules.step,
        observe=rules.observe,
        afterstate=rules.slide,
        symmetries=_symmetries(size),
        stats=rules.stats,
        text=view.text,
        draw="arena_games.twenty48.drawing:draw",
        canvas=view.SIZE,
        keys={"up": 0, "right": 1, "down": 2, "left": 3, "w": 0, "d": 1, "s": 2, "a": 3},
        notation=["up", "right", "down", "left"],
    )


def _symmetries(size: int) -> list[arena.Symmetry]:
    cells, actions = np.arange(size * size).reshape(size, size), np.arange(4)
    # Actions run clockwise and `rot90` turns the other way; a mirror swaps left and right.
    mirrors = [(cells, actions), (cells[:, ::-1], -actions)]
    return [
        arena.Symmetry(observation=np.rot90(board, turns).ravel(), actions=(moves - turns) % 4)
        for board, moves in mirrors
        for turns in range(4)
    ][1:]
