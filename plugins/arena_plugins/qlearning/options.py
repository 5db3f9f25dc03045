"""How a Q-network is trained."""

from typing import Annotated

from pydantic import Field

from arena_plugins.common.options import BatchSize, Capacity, Plies, Rate, Share, Threads
from arena_plugins.deep.runtime import Device
from arena_plugins.qlearning.design import Design


class QOptions(Design):
    double: bool = True
    """The learning network picks the next action, and the target network values it."""
    gamma: Share = 0.995
    """The discount for each step."""
    n_step: Annotated[int, Field(ge=1, le=64)] = 5
    """How many rewards a target adds up before it bootstraps."""
    reward_scale: Annotated[float, Field(gt=0)] = 1.0
    learning_rate: Rate = 0.001
    """Adam's first step size. It falls to a twentieth over the run."""
    gradient_clip: Annotated[float, Field(ge=0)] = 10.0
    """The longest gradient. 0 for no limit."""
    batch_size: BatchSize = 128
    reuse: Annotated[float, Field(gt=0, le=1000)] = 16.0
    """How many times each step is learned from, on average."""
    memory: Capacity = 200_000
    """Steps kept for replay."""
    warm_up: Annotated[int, Field(ge=1)] = 2000
    """Steps before the first update. They also show how to scale observations."""
    prioritised: Share = 0.0
    """A step is replayed in proportion to its last error to this power. 0 is uniform."""
    target_period: Annotated[int, Field(ge=1)] = 50
    """Updates between changes to the target network."""
    tau: Rate = 1.0
    """How far it then moves towards the learning network: 1 is a hard copy."""
    epsilon_start: Share = 1.0
    epsilon_end: Share = 0.02
    epsilon_steps: Annotated[int, Field(ge=1)] = 10_000
    """The chance of a random action moves from start to end over this many steps."""
    games: Annotated[int, Field(ge=1, le=4096)] = 16
    """Played side by side."""
    opening_plies: Plies | None = None
    """The most random moves that begin a training game. By default twice the game's opening."""
    vision_updates: Annotated[int, Field(ge=0, le=10**9)] = 3000
    """For `encoder=autoencoder`: how long it learns from random play, before Q-learning starts."""
    device: Device = "auto"
    threads: Threads = 1
    """Of torch. More pay only for large networks, and change the rounding."""


class DrqnOptions(QOptions):
    lstm: Annotated[int, Field(ge=1, le=2048)] = 64
    """The width of the LSTM, which follows the dense layers."""
    sequence: Annotated[int, Field(ge=1, le=1000)] = 32
    """Steps in a row that are learned from together."""
    burn_in: Annotated[int, Field(ge=0, le=1000)] = 16
    """Steps replayed before those, to bring the LSTM's stored state up to date."""
