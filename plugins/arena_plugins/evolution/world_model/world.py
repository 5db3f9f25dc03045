"""A world model: an autoencoder's vision, and dynamics that forecast the next latent."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

import arena
from arena import Array
from arena_plugins.common.training import Episodes, Threads, Updates
from arena_plugins.networks.autoencoder import Autoencoder, Encoder, draw_latents
from arena_plugins.networks.layers import WHITE, Widths, output_count
from arena_plugins.networks.pretraining import RandomPlay, Stage
from arena_plugins.networks.torch_modules import Lstm
from arena_plugins.networks.torch_runtime import Device, floats_for

_SEQUENCES_PER_UPDATE, _LENGTH, _BURN_IN = 12, 20, 4
_LEARNING_RATE = 0.01
_LONGEST_SPAN = 4  # Steps. The next frame depends mostly on the last few.


class WorldOptions(arena.Options):
    latent: Annotated[int, Field(ge=1, le=1024)] = 16
    """How many numbers describe a frame."""
    channels: Widths = "8x16"
    lstm: Annotated[int, Field(ge=1, le=2048)] = 32
    """The width of the recurrent network."""
    mixtures: Annotated[int, Field(ge=1, le=32)] = 3
    """Gaussians in the forecast of each latent number."""
    vision_updates: Updates = 3000
    dynamics_updates: Updates = 1500
    population: Annotated[int, Field(ge=8, le=10_000)] = 64
    """Controllers in a generation."""
    episodes: Episodes = 2
    base: arena.DataFile | None = None
    """A world model's file, from whose vision and dynamics to start."""
    gif: Path | None = None
    """Where to write real frames beside predicted ones, once the dynamics are learned."""
    device: Device = "auto"
    threads: Threads = 1


class Forecast(NamedTuple):
    """A mixture of Gaussians for each number of a latent. All are (frames, latent, mixtures)."""

    log_weights: Tensor
    means: Tensor
    log_spreads: Tensor

    def expected(self) -> Tensor:
        return (self.log_weights.exp() * self.means).sum(2)

    def surprise(self, latents: Tensor) -> Tensor:
        """Each frame's negative log likelihood."""
        deviations = (latents[:, :, None] - self.means) * (-self.log_spreads).exp()
        log_densities = -(deviations.square() + math.log(math.tau)) / 2 - self.log_spreads
        return -(self.log_weights + log_densities).logsumexp(2).sum(1)


class Dynamics(nn.Module):
    """A mixture-density recurrent network."""

    def __init__(self, game: arena.Game, options: WorldOptions) -> None:
        super().__init__()
        self._choices = game.action_count
        self.lstm = Lstm(options.latent + output_count(game), options.lstm, _LONGEST_SPAN)
        self.head = nn.Linear(options.lstm, 3 * options.latent * options.mixtures)

    def forward(self, latents: Tensor, actions: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """The LSTM's outputs and last states. Latents and actions are (games, steps, ...)."""
        if self._choices:
            actions = functional.one_hot(actions.long(), self._choices)
        moves = actions.reshape(*latents.shape[:2], -1).float()
        return self.lstm(torch.cat([latents, moves], dim=2), states)

    def step(self, latents: Tensor, actions: Tensor, states: Tensor) -> Tensor:
        """Each game's state after one more frame and action."""
        return self(latents[:, None], actions[:, None], states)[1]

    def forecast(self, latents: Tensor, outputs: Tensor) -> Forecast:
        """Of what follows each latent, given the LSTM's output for it."""
        parts = self.head(outputs).reshape(len(latents), 3, latents.shape[1], -1)
        weights, changes, log_spreads = parts.unbind(1)
        return Forecast(weights.log_softmax(2), latents[:, :, None] + changes, log_spreads)


def dynamics_stage(dynamics: Dynamics, encoder: Encoder, updates: int) -> Stage:
    def loss(play: RandomPlay) -> Tensor:
        runs = play.sequences(_SEQUENCES_PER_UPDATE, _LENGTH, _BURN_IN)
        pixels = floats_for(encoder, runs.observations) / WHITE
        with torch.no_grad():
            latents, log_spreads = encoder(pixels).chunk(2, dim=1)
        rows = latents.unflatten(0, runs.observations.shape[:2])
        blank = rows.new_zeros(len(rows), dynamics.lstm.state_size)
        outputs, _ = dynamics(rows, floats_for(dynamics, runs.actions), blank)
        forecast = dynamics.forecast(latents[runs.places], outputs.flatten(0, 1)[runs.places])
        # Draws, not means: a number that never varies could be forecast without limit.
        following = draw_latents(latents, log_spreads, play.rng)[runs.next_places]
        return forecast.surprise(following).mean()

    return Stage("dynamics", dynamics, loss, updates, _LEARNING_RATE)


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
