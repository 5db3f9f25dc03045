"""A convolutional variational autoencoder, which learns to describe a frame in a few numbers."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import arena
from arena_plugins.networks.layers import (
    WHITE,
    Convolution,
    Network,
    check_weights,
    is_picture,
    plane_shape,
)
from arena_plugins.networks.pretraining import RandomPlay, Stage
from arena_plugins.networks.torch_modules import TorchNetwork
from arena_plugins.networks.torch_runtime import floats_for

_FRAMES_PER_UPDATE = 64
_LEARNING_RATE = 0.004
_PRIOR_WEIGHT = 0.1  # Of a nat, against the squared errors of pixels that run from 0 to 1.


class Encoder(TorchNetwork):
    """Its outputs are the means of a frame's latent, and then their log spreads."""

    memory_format = torch.contiguous_format

    def __init__(self, game: arena.Game, channels: str, latent: int) -> None:
        space = game.rules.observation
        if not is_picture(space):
            raise arena.InputError(
                "an autoencoder needs pictures, which are grids of uint8 up to 255, "
                f"but {game.name} shows {space.dtype} of shape {space.shape} "
                f"up to {space.high.max():g}"
            )
        network = Network.plan(plane_shape(space), channels, "0", 2 * latent, "picture")
        check_weights(f"channels={channels},latent={latent}", 3 * network.sizes[0] * latent)
        super().__init__(network)
        self.latent = latent
        self.shapes = [plane_shape(space), *(each.outputs for each in network.convolutions)]

    def forward(self, pixels: Tensor) -> Tensor:
        """From pixels scaled to at most 1."""
        return super().forward(pixels.reshape(-1, *self.shapes[0]))

    def describe(self, frames: Tensor) -> Tensor:
        """The means alone, from frames as the game shows them."""
        return self(frames / WHITE)[:, : self.latent]


class _Upsampling(nn.Module):
    """Mirrors a convolution: each cell becomes a square of them.

    On a CPU this is many times quicker than a transposed convolution.
    """

    def __init__(self, layer: Convolution) -> None:
        super().__init__()
        self._side = layer.stride
        self._grid = layer.rows, layer.cols
        self.squares = nn.Conv2d(layer.filters, layer.planes * self._side**2, 1)

    def forward(self, planes: Tensor) -> Tensor:
        planes = functional.pixel_shuffle(self.squares(planes.relu()), self._side)
        if planes.shape[2:] != self._grid:  # Its sides are no multiple of a square's.
            planes = functional.interpolate(planes, self._grid)
        return planes


class Autoencoder(nn.Module):
    """An encoder, and a decoder that mirrors it."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.widen = nn.Linear(encoder.latent, math.prod(encoder.shapes[-1]))
        self.enlarge = nn.Sequential(*map(_Upsampling, reversed(encoder.network.convolutions)))

    def decode(self, latents: Tensor) -> Tensor:
        planes = self.widen(latents).unflatten(1, self.encoder.shapes[-1])
        return self.enlarge(planes).sigmoid()

    def loss(self, play: RandomPlay) -> Tensor:
        pixels = floats_for(self, play.frames(_FRAMES_PER_UPDATE)).flatten(1) / WHITE
        means, log_spreads = self.encoder(pixels).chunk(2, dim=1)
        errors = self.decode(draw_latents(means, log_spreads, play.rng)).flatten(1) - pixels
        from_prior = (means.square() + (2 * log_spreads).exp() - 1) / 2 - log_spreads
        return (errors.square().sum() + _PRIOR_WEIGHT * from_prior.sum()) / len(pixels)


def draw_latents(means: Tensor, log_spreads: Tensor, rng: np.random.Generator) -> Tensor:
    noise = torch.from_numpy(rng.standard_normal(means.shape, np.float32)).to(means.device)
    return means + noise * log_spreads.exp()


def vision_stage(autoencoder: Autoencoder, updates: int) -> Stage:
    return Stage("vision", autoencoder, autoencoder.loss, updates, _LEARNING_RATE)
