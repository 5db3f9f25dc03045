"""The games of the PyGame Learning Environment (PLE), run from the user's own copy of it."""

from typing import Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

import arena
from arena_games.foreign.options import parameter_names, refusal
from arena_games.ple import rules
from arena_games.ple.options import check_game, check_options

FPS, WINDOW_SIDE = 30, 512
EPISODES_AT_ONCE = 32  # Each has a screen and sprites of its own, a few megabytes in all.
KEYS = {"forward": "up", "backward": "down", "jump": "space"}  # Other actions are named as keys.


def ple(
    game: str = "",
    observation: Literal["state", "pixels"] | None = None,
    resolution: Annotated[int, Field(ge=8, le=1024)] = 84,
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] | None = None,
    max_score: float | None = None,
    max_pipes: Annotated[int, Field(ge=1, le=25_000)] | None = None,
    crash_reward: float = -5.0,
    **options: Any,
) -> arena.Rules:
    name = check_game(game)
    flappy = name == "FlappyBird"
    if max_pipes is not None and not flappy:
        raise arena.InputError(f"ple:{name} has no pipes; max_score caps its score")
    if flappy:  # Until the crash, its score is its pipes.
        max_score = min(filter(None, [max_pipes, max_score]), default=1000)
    own = parameter_names(ple)
    bridge = rules.Bridge(name, check_options(name, options, own), crash_reward, max_score)

    try:
        sample = bridge.episode(seed=0)
    except (AssertionError, ValueError) as error:
        if not options:
            raise
        raise refusal(f"ple:{name}", options, error) from error
    if observation == "state" and not sample.figures:
        raise arena.InputError(f"ple:{name} offers no state; use observation=pixels")
    pixels = observation == "pixels" or not sample.figures
    width, height = sample.game.getScreenDims()
    cols, rows = rules.shrunk((width, height), resolution)
    zoom = max(1, WINDOW_SIDE // max(width, height))
    names = sample.action_names
    return arena.Rules(
        players=1,
        actions=Discrete(len(names)),
        observation=(
            Box(0, 255, (3, rows, cols), np.uint8)
            if pixels
            else Box(-np.inf, np.inf, (len(sample.figures),))
        ),
        start=bridge.start,
        step=bridge.step,
        observe=rules.observe_pixels if pixels else rules.observe_figures,
        max_steps=max_steps or (1_000_000 if flappy else 10_000),
        chance=True,
        copyable=False,
        batch_size=EPISODES_AT_ONCE,
        same_as="flappy" if flappy and not pixels else None,
        stats=bridge.pipes if flappy else None,
        draw=rules.draw,
        canvas=(width * zoom, height * zoom),
        fps=FPS,
        keys={"space": 1, "up": 1} if flappy else {},
        held_keys={} if flappy else {KEYS.get(n, n): a for a, n in enumerate(names) if a},
        notation=["wait", "flap"] if flappy else names,
    )
