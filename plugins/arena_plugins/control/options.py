"""How an actor and its critics are trained. The defaults are TD3's."""

from typing import Annotated, Literal

from pydantic import Field

import arena
from arena_plugins.common.options import BatchSize, Capacity, Rate, Share
from arena_plugins.mlp.network import Hidden

Spread = Annotated[float, Field(ge=0, le=10)]
"""In actions that run from -1 to 1, whatever the game's own bounds."""


class ControlOptions(arena.Options):
    hidden: Hidden = "128x128"
    """The widths of the hidden layers, in the actor and in each critic."""
    critics: Annotated[int, Field(ge=1, le=10)] = 2
    """Targets take the lowest of their values."""
    policy_delay: Annotated[int, Field(ge=1)] = 2
    """Updates of the critics for each one of the actor and the target networks."""
    smoothing: Spread = 0.2
    """The spread of the noise on the next action in a target."""
    smoothing_clip: Spread = 0.5
    noise: Literal["gaussian", "ou"] = "gaussian"
    """How it explores: by a new draw each step, or by an Ornstein-Uhlenbeck process."""
    sigma: Spread = 0.2
    """The spread of that noise."""
    theta: Rate = 0.15
    """For `ou`: the share of the noise that fades at each step."""
    tau: Rate = 0.01
    """How far the target networks move towards the learning ones."""
    gamma: Share = 0.99
    """The discount for each step."""
    n_step: Annotated[int, Field(ge=1, le=64)] = 3
    """How many rewards a target adds up before it bootstraps."""
    reward_clip: Annotated[float, Field(gt=0)] | None = None
    """The largest reward or penalty that is learned from, before scaling."""
    reward_scale: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    learning_rate: Rate = 0.001
    """Adam's first step size. It falls to a tenth over the run."""
    batch_size: BatchSize = 128
    reuse: Annotated[float, Field(gt=0, le=1000)] = 64.0
    """How many times each step is learned from, on average."""
    memory: Capacity = 300_000
    """Steps kept for replay."""
    warm_up: Annotated[int, Field(ge=1)] = 2000
    """Steps of uniformly random actions before the first update."""
    games: Annotated[int, Field(ge=1, le=4096)] = 8
    """Played side by side."""
