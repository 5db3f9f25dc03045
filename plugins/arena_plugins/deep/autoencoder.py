"""A convolutional variational autoencoder, which learns to describe a frame in a few numbers."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import arena
from arena_plugins.common.limits import check_weights
from arena_plugins.common.pictures import WHITE, is_picture, plane_shape
from arena_plugins.deep.arrays import floats_for
from arena_plugins.deep.convolutions import Shape, convolutions
from arena_plugins.deep.pretraining import Stage
from arena_plugins.deep.random_play import RandomPlay
from arena_plugins.mlp.network import widths

_FRAMES_PER_UPDATE = 64
_LEARNING_RATE = 0.004
_PRIOR_WEIGHT = 0.1  # Of a nat, against the squared errors of pixels that run from 0 to 1.


class Encoder(nn.Module):
    def __init__(self, game: arena.Game, channels: str, latent: int) -> None:
        super().__init__()
        space = game.rules.observation
        if not is_picture(space):
            raise arena.InputError(
                "an autoencoder needs pictures, which are grids of uint8 up to 255, "
                f"but {game.name} shows {space.dtype} of shape {space.shape} "
                f"up to {space.high.max():g}"
            )
        layers, self.shapes = convolutions(plane_shape(space), widths(channels), pictures=True)
        features = math.prod(self.shapes[-1])
        check_weights(f"channels={channels},latent={latent}", 3 * features * latent)
        self.convolutions = nn.ModuleList(layers)
        self.head = nn.Linear(features, 2 * latent)
        self.latent = latent

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log spread of each frame's latent, from pixels scaled to at most 1."""
        planes = pixels.reshape(-1, *self.shapes[0])
        for convolution in self.convolutions:
            planes = convolution(planes).relu_()
        return self.head(planes.flatten(1)).chunk(2, dim=1)

    def describe(self, frames: Tensor) -> Tensor:
        """The means alone, from frames as the game shows them."""
        return self(frames / WHITE)[0]


class _Enlargement(nn.Module):
    """Mirrors a convolution: each cell becomes a square of them.

    On a CPU this is many times quicker than a transposed convolution.
    """

    def __init__(self, layer: Any, shape: Shape) -> None:
        super().__init__()
        self._side = layer.stride[0]
        self._grid = shape[1:]
        self.squares = nn.Conv2d(layer.out_channels, shape[0] * self._side**2, 1)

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
        layers = list(zip(encoder.convolutions, encoder.shapes, strict=False))
        self.enlarge = nn.Sequential(*(_Enlargement(*each) for each in reversed(layers)))

    def decode(self, latents: Tensor) -> Tensor:
        planes = self.widen(latents).unflatten(1, self.encoder.shapes[-1])
        return self.enlarge(planes).sigmoid()

    def loss(self, play: RandomPlay) -> Tensor:
        pixels = floats_for(self, play.frames(_FRAMES_PER_UPDATE)).flatten(1) / WHITE
        means, log_spreads = self.encoder(pixels)
        errors = self.decode(draw_latents(means, log_spreads, play.rng)).flatten(1) - pixels
        from_prior = (means.square() + (2 * log_spreads).exp() - 1) / 2 - log_spreads
        return (errors.square().sum() + _PRIOR_WEIGHT * from_prior.sum()) / len(pixels)


def draw_latents(means: Tensor, log_spreads: Tensor, rng: np.random.Generator) -> Tensor:
    noise = torch.from_numpy(rng.standard_normal(means.shape, np.float32)).to(means.device)
    return means + noise * log_spreads.exp()


def vision_stage(autoencoder: Autoencoder, updates: int) -> Stage:
    return Stage("vision", autoencoder, autoencoder.loss, updates, _LEARNING_RATE)
