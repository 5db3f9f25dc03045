"""A team of hunters, who move at once, corners prey that are as quick as they are."""

from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.pursuit import grid, rules, view


def pursuit(
    players: Annotated[int, Field(ge=1, le=5)] = 5,
    prey: Annotated[int, Field(ge=1)] = 5,
    size: Annotated[int, Field(ge=6, le=24)] = 10,
    max_steps: Annotated[int, Field(ge=1, le=100_000)] = 30,
) -> arena.Rules:
    field = grid.field(size)
    if prey > (most := int(field.quarters.sum(axis=1).min())):
        raise arena.InputError(f"prey={prey} do not fit; a quarter at size={size} holds {most}")
    start, legal, step, observe = rules.on(field)
    return arena.Rules(
        players=players,
        actions=Discrete(grid.ACTIONS),
        observation=Box(0, 1, (4, size, size), np.uint8),
        record={
            "hunters": (np.int16, (players,)),
            "prey": (np.int16, (prey,)),
            "size": np.int16,
            "caught": np.int16,
            "ticks": np.int32,
        },
        constants={"size": size},
        simultaneous=True,
        team=True,
        start=start,
        legal=legal,
        step=step,
        observe=observe,
        max_steps=max_steps * players,  # The host counts each seat's choice.
        stats=["caught", "ticks"],
        text=view.text,
        sides=view.SIDES[:players],
        draw="arena_games.pursuit.drawing:draw",
        canvas=view.CANVAS,
        keys=view.KEYS,
        click=view.action_at,
        notation=view.NOTATION,
    )
