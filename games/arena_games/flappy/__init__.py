"""Flappy Bird."""

from typing import Annotated, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.flappy import rules, view


def flappy(
    pipe_gap: Annotated[int, Field(ge=25, le=320)] = 100,
    max_pipes: Annotated[int, Field(ge=1, le=25_000)] = 1000,
    crash_reward: float = 0.0,
    observation: Literal["state", "pixels"] = "state",
) -> arena.Rules:
    pixels = observation == "pixels"
    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(0, 255, view.PIXELS, np.uint8) if pixels else Box(-32, 640, (8,)),
        record={
            "y": np.int64,
            "speed": np.int64,
            "thrusting": np.bool_,
            "pipes": np.int64,
            "stalls": np.int64,
            "pipe_x": (np.float64, (rules.PIPES,)),
            "pipe_top": (np.int64, (rules.PIPES,)),
        },
        constants={"pipe_gap": pipe_gap, "max_pipes": max_pipes, "crash_reward": crash_reward},
        start=rules.start,
        step=rules.step,
        observe=view.observe_pixels if pixels else rules.observe,
        # Never reached, as a pipe comes every 38 frames at most, but it sizes the host's batches.
        max_steps=38 * max_pipes + 100,
        shaping=rules.shaping,
        stats=rules.stats,
        text=view.text,
        draw="arena_games.flappy.drawing:draw",
        canvas=view.SIZE,
        fps=30,
        keys={"space": rules.FLAP, "up": rules.FLAP},
        click=lambda state, x, y: rules.FLAP,
        notation=["wait", "flap"],
    )
