"""The options that decide what a Q-network is, and that playing therefore needs too."""

from typing import Annotated, Literal, Self

from pydantic import Field

import arena
from arena_plugins.mlp.network import Hidden


class Design(arena.Options):
    hidden: Hidden = "128x128"
    """The widths of the dense layers."""
    channels: Hidden = "0"
    """The widths of the convolutions before them."""
    dueling: bool = True
    """Learn a position's value apart from each action's advantage."""
    frames: Annotated[int, Field(ge=1, le=32)] = 1
    """How many of the latest observations the network sees."""
    encoding: Literal["scaled", "one-hot", "centred"] = "scaled"
    player_planes: Annotated[str, Field(pattern=r"^\d+((/\d+){3})?$")] = "0"
    """For `centred`: the plane that marks the player, or four by its facing, clockwise from up."""
    moves: Annotated[str, Field(pattern=r"^\d+(/\d+){3}$")] = "0/1/2/3"
    """With four such planes: the actions that go up, right, down and left."""
    sight: Annotated[int, Field(ge=1, le=64)] = 4
    """For `centred`: how many cells the view reaches. Whatever is further lies on its rim."""
    encoder: Literal["end-to-end", "autoencoder"] = "end-to-end"
    """Whether the convolutions learn from rewards, or beforehand as an autoencoder's."""
    latent: Annotated[int, Field(ge=1, le=1024)] = 32
    """For `autoencoder`: how many numbers describe a frame."""

    @classmethod
    def of(cls, model: arena.Model) -> Self:
        return cls(**{key: model.options[key] for key in cls.model_fields.keys() & model.options})
