"""Vision and dynamics together: all that a controller knows of a game."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.deep.arrays import floats_for
from arena_plugins.deep.autoencoder import Autoencoder, Encoder
from arena_plugins.world_model.dynamics import Dynamics
from arena_plugins.world_model.options import WorldOptions


class World(nn.Module):
    def __init__(self, game: arena.Game, options: WorldOptions) -> None:
        super().__init__()
        self.vision = Autoencoder(Encoder(game, options.channels, options.latent))
        self.dynamics = Dynamics(game, options)
        self.features = options.latent + options.lstm
        """How many numbers a controller sees: the latent, and the LSTM's outputs."""

    def at_once(self, part: Callable[..., Tensor], *inputs: Array) -> Array:
        """Run a part over a whole batch, which is quicker than `in_tiles`."""
        with torch.inference_mode():
            return part(*(floats_for(self, array) for array in inputs)).cpu().numpy()
