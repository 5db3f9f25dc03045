"""What `ppo` and `maddpg` share: actors that learn in torch, and play as flat weights."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.training import Threads
from arena_plugins.networks.centred import PLAYER_PLANES, Plane, Surroundings
from arena_plugins.networks.layers import (
    Network,
    Style,
    Widths,
    check_weights,
    is_picture,
    output_count,
    plane_shape,
    widths,
)
from arena_plugins.networks.policy import Normaliser, Policy, add_observations
from arena_plugins.networks.torch_modules import TorchNetwork, flat_layer, load_flat_layer
from arena_plugins.networks.torch_runtime import Device, choose_device

ILLEGAL = -1e9  # As a logit. Minus infinity would make the entropy a NaN.


class ActorOptions(arena.Options):
    hidden: Widths = "64x64"
    channels: Widths = "0"
    centre_on: Plane = None
    """The plane of a map that marks the player. The networks see the others from that place."""
    sight: Annotated[int, Field(ge=1, le=64)] = 3
    """With `centre_on`: how many cells the view reaches. Whatever is further lies on its rim."""
    device: Device = "auto"
    threads: Threads = 1


def network_defaults(game: arena.Game) -> dict[str, Any]:
    if is_picture(game.rules.observation):
        return {"channels": "16x32", "hidden": "128"}
    return {"centre_on": PLAYER_PLANES.get(game.name)}


class Inputs:
    """From observations to a network's inputs, by the `Policy` that the model will play with."""

    def __init__(self, game: arena.Game, options: ActorOptions) -> None:
        space, view = game.rules.observation, None
        if options.centre_on is not None:
            view = Surroundings(space, options.centre_on, options.sight)
            space = view.space
        if widths(options.channels) and len(space.shape) < 2:
            raise arena.InputError(
                f"channels={options.channels} needs a board or a picture, "
                f"not observations of shape {space.shape}"
            )
        self.space = space
        style: Style = "picture" if is_picture(space) else "board"
        sizes = options.channels, options.hidden, output_count(game)
        network = Network.plan(plane_shape(space), *sizes, style)
        check_weights(f"hidden={options.hidden}", network.weight_count)
        self.device = choose_device(options.device)
        self._normaliser = Normaliser(space)
        self.policy = Policy(game, network, self._normaliser.scaling(), view)

    def see(self, observations: Array) -> Array:
        """One flat row for each observation, unscaled, as a learner stores it."""
        seen = self.policy.view(observations) if self.policy.view else observations
        return seen.reshape(len(seen), math.prod(self.space.shape))

    def rescale(self, seen: Array) -> None:
        """From now on, scale by all the rows that this has been given."""
        add_observations(self._normaliser.sums, seen)
        self.policy.scaling[:] = self._normaliser.scaling()

    def hold(self, scaling: Array) -> None:
        """From now on, scale as a model does."""
        self._normaliser.hold(scaling)
        self.policy.scaling[:] = scaling

    def __call__(self, seen: Array) -> Tensor:
        scaled = self.policy.normalise(seen.reshape(-1, 1, seen.shape[-1]))
        return self.tensor(scaled.reshape(-1, *self.policy.network.inputs))

    def tensor(self, array: Array) -> Tensor:
        """Floats become float32, since an Apple GPU has no float64."""
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        return torch.from_numpy(array).to(self.device)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {"sums": self._normaliser.sums, "scaling": self.policy.scaling}


def new_network(like: Network, outputs: int) -> TorchNetwork:
    """Its outputs start at 0, so that no action is preferred, however the inputs are scaled."""
    network = TorchNetwork(Network([*like.sizes[:-1], outputs], like.convolutions))
    for layer in _layers(network):
        weight, bias = layer.parameters()
        nn.init.kaiming_normal_(weight)
        nn.init.zeros_(bias)
    nn.init.zeros_(network.head.weight)
    return network


def flat_weights(network: TorchNetwork, outputs: slice = slice(None)) -> Array:
    """In the form that plays without torch, with only those `outputs` of the last layer."""
    *hidden, head = (flat_layer(layer).cpu().numpy() for layer in _layers(network))
    return np.concatenate([*hidden, head[:, outputs]], axis=None)


def load_flat_weights(network: TorchNetwork, weights: Array) -> None:
    for layer, arrays in zip(_layers(network), network.network.split(weights), strict=True):
        load_flat_layer(layer, *arrays)


def mean_metrics(names: Sequence[str], updates: list[Tensor]) -> dict[str, float]:
    """From each update's figures. Stops training before a NaN can be played as an action."""
    means = torch.stack(updates).mean(0).tolist()
    if not np.isfinite(means).all():
        raise arena.ArenaError("the losses are no longer finite; lower learning_rate")
    return dict(zip(names, means, strict=True))


def _layers(network: TorchNetwork) -> list[nn.Module]:
    return [*network.convolutions, *network.dense, network.head]
