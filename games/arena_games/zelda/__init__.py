"""A grid dungeon: take the key, then reach the door."""

from typing import Annotated, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.zelda import generator, level_file, rules, view


def zelda(
    difficulty: Annotated[int, Field(ge=0, le=2)] = 1,
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] = 500,
    observation: Literal["planes", "egocentric", "pixels"] = "planes",
    sight: Annotated[int, Field(ge=1, le=level_file.MAX_SIDE)] = 10,
    level: arena.TextFile | None = None,
) -> arena.Rules:
    layout = generator.empty_room(difficulty) if level is None else level_file.parse(level)
    cols, cells, monsters = layout["cols"], len(layout["walls"]), len(layout["monster_kind"])
    rows, window = cells // cols, 2 * sight + 1
    observe, highest, shape = {
        "planes": (view.observe_planes, 1, (view.PLANES, rows, cols)),
        "egocentric": (view.observe_egocentric, 1, (view.PLANES, window, window)),
        "pixels": (view.observe_pixels, 255, (3, rows * view.TILE, cols * view.TILE)),
    }[observation]
    return arena.Rules(
        players=1,
        actions=Discrete(6),
        observation=Box(0, highest, shape, np.uint8),
        record={
            "walls": (np.int8, (cells,)),
            **dict.fromkeys(["cols", "avatar", "key", "door", "sword", "kills"], np.int16),
            **dict.fromkeys(["facing", "sword_ticks"], np.int8),
            "has_key": np.bool_,
            "monster_cell": (np.int16, (monsters,)),
            "monster_kind": (np.int8, (monsters,)),
            "monster_facing": (np.int8, (monsters,)),
        },
        constants=layout,
        start=generator.start if level is None else rules.face_randomly,
        step=rules.step,
        observe=observe,
        max_steps=max_steps,
        shaping=rules.shaping,
        stats=rules.stats,
        text=view.text,
        draw="arena_games.zelda.drawing:draw",
        canvas=view.SIZE,
        fps=8,
        keys={"space": 1},
        held_keys={"left": 2, "right": 3, "down": 4, "up": 5},
        notation=["wait", "sword", "left", "right", "down", "up"],
    )
