"""What can be set for training."""

from typing import Annotated, Literal

from pydantic import Field

import arena
from arena_plugins.alphazero.search import Exploration, Simulations
from arena_plugins.common.options import BatchSize, Capacity, Plies, Rate, Share, Threads
from arena_plugins.deep.runtime import Device


class AlphaZeroOptions(arena.Options):
    network: Literal["dense", "conv"] = "dense"
    """What the residual blocks are made of: dense layers, or on a board 3x3 convolutions."""
    width: Annotated[int, Field(ge=1, le=4096)] | None = None
    """Units or channels in a layer. By default 192 or 32."""
    blocks: Annotated[int, Field(ge=0, le=64)] = 2
    """Residual blocks, of two layers each."""
    simulations: Simulations = 32
    """For each move."""
    exploration: Exploration = 1.5
    """PUCT's constant."""
    learning_rate: Rate = 0.002
    """AdamW's first step size. It falls to a twentieth over the run."""
    weight_decay: Share = 0.05
    batch_size: BatchSize = 256
    reuse: Annotated[float, Field(gt=0, le=1000)] = 6.0
    """How many times each position is learned from, on average."""
    memory: Capacity = 200_000
    """The most positions kept for replay."""
    trace: Share = 0.7
    """A value's target is a lambda-return: 1 is the game's result, and 0 the search's value."""
    noise: Share = 0.25
    """The share of Dirichlet noise in the root's priors."""
    sampled_moves: Annotated[int, Field(ge=0)] = 10
    """A game's first moves are drawn in proportion to their visits, and the rest are the best."""
    opening_plies: Plies | None = None
    """The most random moves that begin a training game. By default twice the game's opening."""
    games: Annotated[int, Field(ge=1, le=65_536)] = 256
    """Searched side by side, which makes the network's batch."""
    device: Device = "auto"
    threads: Threads = 1
    """Of torch. More pay only for large networks, and change the rounding."""
