"""The options of the Q-learners' training."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from arena_plugins.common.hindsight import Hindsight
from arena_plugins.common.training import (
    BatchSize,
    Capacity,
    Discount,
    Games,
    NStep,
    Plies,
    Rate,
    Reuse,
    Share,
    Threads,
    Updates,
    WarmUp,
    unrecorded_at,
)
from arena_plugins.networks.torch_runtime import Device
from arena_plugins.value.dqn.encoding import NetworkOptions


class QOptions(NetworkOptions):
    double: bool = True
    """The learning network picks the next action, and the target network values it."""
    gamma: Discount = 0.995
    n_step: NStep = 5
    reward_scale: Annotated[float, Field(gt=0)] = 1.0
    learning_rate: Rate = 0.001
    gradient_clip: Annotated[float, Field(ge=0)] = 10.0
    """The longest gradient. 0 for no limit."""
    batch_size: BatchSize = 128
    reuse: Reuse = 16.0
    memory: Capacity = 200_000
    warm_up: WarmUp = 2000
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
    hindsight: Hindsight = 0.0
    curiosity: Annotated[float, Field(ge=0, le=1e6), unrecorded_at(0)] = 0.0
    """The first mean bonus for a step that a forward model fails to predict, as a reward."""
    consolidation: Annotated[Literal["none", "ewc", "si"], unrecorded_at("none")] = "none"
    """How it measures each weight's importance, to protect it in any later game."""
    consolidation_strength: Annotated[float, Field(gt=0, le=1e9), unrecorded_at(1)] = 1.0
    actors: Annotated[int, Field(ge=0, le=256), unrecorded_at(0)] = 0
    """Processes that share the `games`, each with an epsilon of its own, as in Ape-X."""
    games: Games = 16
    opening_plies: Plies | None = None
    vision_updates: Updates = 3000
    """For `encoder=autoencoder`: how long it learns from random play, before Q-learning starts."""
    device: Device = "auto"
    threads: Threads = 1

    @model_validator(mode="before")
    @classmethod
    def _prioritised_with_actors(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("actors", 0) in (0, "0") else {"prioritised": 0.6, **given}
