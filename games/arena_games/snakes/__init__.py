"""Light cycles: all move at once, and the last snake alive wins."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.snakes import generator, rules, view


def snakes(
    players: Annotated[int, Field(ge=2, le=4)] = 4,
    size: Annotated[int, Field(ge=7, le=31)] = 13,
    walls: Annotated[int, Field(ge=0)] = 4,
) -> arena.Rules:
    if size % 2 == 0:
        raise arena.InputError(f"size must be odd, not {size}")
    if walls > (most := generator.quarter_cells(size) - generator.NEAREST_START):
        raise arena.InputError(
            f"walls={walls} would shut the snakes in; size={size} has room for {most} a quarter"
        )
    return arena.Rules(
        players=players,
        actions=Discrete(4),
        observation=Box(0, 1, (3, size, size), np.uint8),
        record={
            "grid": (np.uint8, (size, size)),
            "heads": (np.int8, (players, 2)),
            "facing": (np.int8, (players,)),
            "ticks": np.int16,
            "walls": np.int16,
        },
        constants={"grid": generator.empty_board(size), "walls": walls},
        simultaneous=True,
        start=generator.start,
        step=rules.step,
        eliminate=rules.eliminate,
        observe=rules.observe,
        stats=["ticks"],
        text=view.text,
        sides=view.SIDES[:players],
        draw="arena_games.snakes.drawing:draw",
        canvas=view.CANVAS,
        keys={name: action for action, name in enumerate(view.DIRECTIONS)},
        notation=view.DIRECTIONS,
    )
