"""A first-person hunt for grass blocks, seen as a stream of frames."""

import itertools
from typing import Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.minecraft import rules, view, world


def minecraft(
    reach: Annotated[float, Field(ge=0.5, le=30)] = 1.5,
    turn: Annotated[float, Field(ge=1, le=90)] = 15.0,
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] = 200,
    resolution: Annotated[int, Field(ge=8, le=256)] = 32,
    color: bool = False,
) -> arena.Rules:
    return arena.Rules(
        players=1,
        actions=Discrete(2 * rules.BREAK),
        observation=Box(0, 255, (3 if color else 1, resolution, resolution), np.uint8),
        record={
            "cells": (np.int8, (world.SIDE, world.SIDE)),
            **dict.fromkeys(["x", "y", "heading", "reach", "turn"], np.float64),
            **dict.fromkeys(["blocks", "stone_hits"], np.int64),
        },
        constants={"cells": world.empty_room(), "reach": reach, "turn": turn},
        start=rules.start,
        step=rules.step,
        observe=view.observe_color if color else view.observe_grey,
        max_steps=max_steps,
        shaping=rules.shaping,
        stats=rules.stats,
        text=view.text,
        draw="arena_games.minecraft.drawing:draw",
        canvas=view.SIZE,
        fps=10,
        held_keys={keys: action for action, keys in enumerate(_chords("space", "up", "down"))},
        notation=[name or "wait" for name in _chords("break", "forward", "back")],
    )


def _chords(dig: str, forward: str, back: str) -> list[str]:
    """Every action's parts, joined by +, in the order of their numbers."""
    parts = itertools.product(["", dig], ["", "right", "left"], ["", forward, back])
    return ["+".join(filter(None, chord)) for chord in parts]
