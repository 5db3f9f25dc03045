"""The Atari 2600 games of ale-py, seen through Gymnasium's usual preprocessing."""

import atexit
import functools
import gc
import re
from typing import Annotated, Any, Literal

import ale_py
import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import AtariPreprocessing, TransformObservation
from pydantic import Field

import arena
from arena_games.foreign import episodes, spaces
from arena_games.foreign.options import hint, refusal
from arena_games.gym_bridge.rules import Bridge

_FRAMES_A_SECOND = 60
_MOST_FRAMES = 30 * 60 * _FRAMES_A_SECOND  # Half an hour, as in published results.
_EPISODES_AT_ONCE = 16  # Each needs an emulator, which takes a while to start.
_KEYS = {"UP": "up", "DOWN": "down", "LEFT": "left", "RIGHT": "right", "FIRE": "space"}

# At exit, ale-py prints a long list of any emulators that garbage still holds.
atexit.register(gc.collect)


class AtariOptions(arena.Options):
    game: str = ""
    observation: Literal["pixels", "ram"] = "pixels"
    """The screen, or the console's 128 bytes of memory."""
    resolution: Annotated[int, Field(ge=16, le=256)] = 84
    grey: bool = True
    frame_skip: Annotated[int, Field(ge=1, le=60)] = 4
    """Frames for which an action is held."""
    sticky: Annotated[float, Field(ge=0, lt=1)] = 0.25
    """The chance in each frame that the previous action is repeated instead."""
    noops: Annotated[int, Field(ge=0, le=1000)] = 30
    """The most frames that pass before the first action."""
    all_actions: bool = False
    """All 18 of the joystick's, and not only those that this game uses."""
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] | None = None


def atari(options: AtariOptions) -> arena.Rules:
    name = _find(options.game)
    owner = f"atari:{name}"
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # Or it prints a banner.
    pool = episodes.EnvironmentPool(owner, functools.partial(_make, name, options), reuse=True)
    try:
        sample = pool.sample()
    except Exception as error:
        raise refusal(owner, {}, error) from error
    pool.give_back(sample, drawn=False)
    observations = spaces.observations(owner, sample.observation_space)
    actions = spaces.actions(owner, sample.action_space)
    bridge = Bridge(pool, observations, actions)
    meanings = sample.unwrapped.get_action_meanings()
    return arena.Rules(
        players=1,
        actions=actions.space,
        observation=observations.space,
        start=bridge.start,
        step=bridge.step,
        observe=bridge.observe,
        max_steps=options.max_steps or _MOST_FRAMES // options.frame_skip,
        chance=True,
        copyable=False,
        batch_size=_EPISODES_AT_ONCE,
        draw=episodes.draw,
        canvas=(480, 630),
        fps=_FRAMES_A_SECOND / options.frame_skip,
        held_keys={keys: action for action, keys in enumerate(map(_chord, meanings)) if keys},
        notation=[meaning.lower() for meaning in meanings],
    )


def names() -> list[str]:
    return [spec.name for spec in gymnasium.registry.values() if spec.namespace == "ALE"]


def _find(typed: str) -> str:
    if not typed:
        raise arena.InputError("name an Atari game, as in atari:Pong")
    spellings = {name.lower(): name for name in names()}
    if name := spellings.get(typed.lower().replace("_", "")):
        return name
    raise arena.InputError(f"unknown Atari game '{typed}'; {hint(typed, names())}")


def _make(name: str, options: AtariOptions, render_mode: str | None = None) -> Any:
    """Memory is read through the same wrapper, so that a seed is the same game either way."""
    console: Any = gymnasium.make(
        f"ALE/{name}-v5",
        obs_type="grayscale" if options.grey else "rgb",
        frameskip=1,
        repeat_action_probability=options.sticky,
        full_action_space=options.all_actions,
        max_num_frames_per_episode=None,  # Arena applies the time limit itself.
        render_mode=render_mode,
        disable_env_checker=True,
    )
    screen: Any = AtariPreprocessing(
        console, options.noops, options.frame_skip, options.resolution, grayscale_obs=options.grey
    )
    if options.observation == "pixels":
        return screen
    ale = console.unwrapped.ale
    memory = Box(0, 255, (ale.getRAMSize(),), np.uint8)
    return TransformObservation(screen, lambda _: ale.getRAM(), memory)


def _chord(meaning: str) -> str:
    """`up+space` for `UPFIRE`."""
    return "+".join(_KEYS[part] for part in re.findall("|".join(_KEYS), meaning))
