"""What a world model is, and how it is trained."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

import arena
from arena_plugins.common.options import Threads
from arena_plugins.deep.runtime import Device
from arena_plugins.mlp.network import Hidden

Updates = Annotated[int, Field(ge=0, le=10**9)]


class WorldOptions(arena.Options):
    latent: Annotated[int, Field(ge=1, le=1024)] = 16
    """How many numbers describe a frame."""
    channels: Hidden = "8x16"
    """The widths of the autoencoder's convolutions."""
    lstm: Annotated[int, Field(ge=1, le=2048)] = 32
    """The width of the recurrent network."""
    mixtures: Annotated[int, Field(ge=1, le=32)] = 3
    """Gaussians in the forecast of each latent number."""
    vision_updates: Updates = 3000
    dynamics_updates: Updates = 1500
    population: Annotated[int, Field(ge=8, le=10_000)] = 64
    """Controllers in a generation."""
    episodes: Annotated[int, Field(ge=1, le=1000)] = 2
    """Games for each of them."""
    base: arena.DataFile | None = None
    """A world model's file, from whose vision and dynamics to start."""
    gif: Path | None = None
    """Where to write real frames beside predicted ones, once the dynamics are learned."""
    device: Device = "auto"
    threads: Threads = 1
    """Of torch, in the first two stages. More pay only for large networks."""
