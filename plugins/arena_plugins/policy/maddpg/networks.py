"""The actors and their critic. `inputs` are (ticks * seats, ...), others (ticks, seats, ...)."""

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.networks.layers import Network
from arena_plugins.policy.actors import flat_weights, new_network

_MESSAGE = 16  # Numbers by which the critic sums up one seat for the others.


class Actors(nn.Module):
    """If `shared`, each seat has only its last layer to itself."""

    def __init__(self, network: Network, seats: int, shared: bool) -> None:
        super().__init__()
        self._seats, self._outputs, self._shared = seats, network.sizes[-1], shared
        self._networks = [
            new_network(network, self._outputs * (seats if shared else 1))
            for _ in range(1 if shared else seats)
        ]
        self.networks = nn.ModuleList(self._networks)

    def forward(self, inputs: Tensor) -> Tensor:
        if self._shared:
            every = self._networks[0](inputs).view(-1, self._seats, self._seats, self._outputs)
            return every.diagonal(dim1=1, dim2=2).transpose(1, 2)
        own = [network(inputs[seat :: self._seats]) for seat, network in enumerate(self._networks)]
        return torch.stack(own, dim=1)

    def weights(self) -> Array:
        """A row for each seat."""
        if not self._shared:
            return np.array([flat_weights(network) for network in self._networks])
        starts = range(0, self._seats * self._outputs, self._outputs)
        (network,) = self._networks
        return np.array([flat_weights(network, slice(at, at + self._outputs)) for at in starts])


class Critic(nn.Module):
    """Values each seat's action, given a summary of what the others see and do if `central`.

    One set of layers serves every seat. A plain MLP over all the seats' observations and actions
    would have to learn each lesson again for each of them.
    """

    def __init__(self, game: arena.Game, network: Network, central: bool) -> None:
        super().__init__()
        *_, width, actions = network.sizes
        self._discrete, self._central, self._team = game.discrete, central, game.rules.team
        self.body = new_network(network, 1)
        self.seats = nn.Parameter(0.1 * torch.randn(game.players, width))
        self.message = nn.Linear(width + actions, _MESSAGE)
        own = width + (0 if game.discrete else actions + game.players)
        head = Network([own + _MESSAGE * central, width, 1])
        self.head = new_network(head, 1 + game.action_count)
        # Until it has learned what the others' actions do, they would only add noise to the slopes.
        self.head.get_parameter("dense.0.weight").detach()[:, own:] = 0

    @staticmethod
    def weights_beyond(network: Network) -> int:
        """About how many weights it has that an actor does not."""
        return network.sizes[-2] ** 2

    def features(self, inputs: Tensor) -> Tensor:
        return self.body.features(inputs).view(-1, *self.seats.shape) + self.seats

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        """(ticks, seats), or (ticks, 1) for a team's one value. Discrete `actions` are one-hot."""
        parts = [features] if self._discrete else [features, self._amplified(actions)]
        if self._central:
            # A seat follows the slope of its own value, and not of a rival's.
            shown = actions if self._team else actions.detach()
            messages = self.message(torch.cat([features, shown], dim=2)).relu()
            parts.append((messages.sum(1, keepdim=True) - messages) / (len(self.seats) - 1))
        outputs = self.head(torch.cat(parts, dim=2).flatten(0, 1)).view(*actions.shape[:2], -1)
        values, advantages = outputs[..., 0], outputs[..., 1:]
        if self._discrete:
            values = values + ((advantages - advantages.mean(2, keepdim=True)) * actions).sum(2)
        return values.sum(1, keepdim=True) if self._central and self._team else values

    def _amplified(self, actions: Tensor) -> Tensor:
        """Continuous actions and their seats, made to weigh about as much as all the features.

        Otherwise the critic stays nearly linear in them, and drives every actor to one bound.
        """
        seats, width = self.seats.shape
        marks = torch.eye(seats, device=actions.device).expand(len(actions), -1, -1)
        return torch.cat([actions, marks], dim=2) * (width / (actions.shape[2] + 1)) ** 0.5
