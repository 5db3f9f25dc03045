"""A mixture-density recurrent network, which forecasts the next latent from the past ones."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

import arena
from arena_plugins.common.pictures import WHITE
from arena_plugins.deep.arrays import floats_for
from arena_plugins.deep.autoencoder import Encoder, draw_latents
from arena_plugins.deep.lstm import Lstm
from arena_plugins.deep.pretraining import Stage
from arena_plugins.deep.random_play import RandomPlay
from arena_plugins.mlp.network import output_count
from arena_plugins.world_model.options import WorldOptions

_SEQUENCES_PER_UPDATE, _LENGTH, _BURN_IN = 12, 20, 4
_LEARNING_RATE = 0.01
_LONGEST_SPAN = 4  # Steps. The next frame depends mostly on the last few.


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
        with torch.no_grad():
            latents, log_spreads = encoder(floats_for(encoder, runs.observations) / WHITE)
        rows = latents.unflatten(0, runs.observations.shape[:2])
        blank = rows.new_zeros(len(rows), dynamics.lstm.state_size)
        outputs, _ = dynamics(rows, floats_for(dynamics, runs.actions), blank)
        forecast = dynamics.forecast(latents[runs.places], outputs.flatten(0, 1)[runs.places])
        # Draws, not means: a number that never varies could be forecast without limit.
        following = draw_latents(latents, log_spreads, play.rng)[runs.next_places]
        return forecast.surprise(following).mean()

    return Stage("dynamics", dynamics, loss, updates, _LEARNING_RATE)
