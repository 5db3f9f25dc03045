"""The layers of `layers.py` in torch, and an LSTM."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import arena
from arena import Array
from arena_plugins.networks.layers import Network
from arena_plugins.networks.residual import BOARD_LAYER


class TorchNetwork(nn.Module):
    """A frozen `encoder`, if there is one, first turns each frame into the mean of its latent."""

    memory_format = torch.channels_last  # Quicker on a CPU.

    def __init__(self, network: Network, encoder: nn.Module | None = None) -> None:
        super().__init__()
        self.network = network
        self.encoder = encoder
        self.convolutions = nn.ModuleList(
            nn.Conv2d(each.planes, each.filters, each.side, each.stride, each.padding)
            for each in network.convolutions
        )
        self.dense = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(network.sizes[:-1]))
        self.head = nn.Linear(network.sizes[-2], network.sizes[-1])

    def forward(self, planes: Tensor) -> Tensor:
        return self.head(self.features(planes))

    def features(self, planes: Tensor) -> Tensor:
        """What the last layer is given."""
        if self.encoder:
            with torch.no_grad():
                planes = self.encoder(planes).chunk(2, dim=1)[0].reshape(len(planes), -1)
        if self.convolutions:
            planes = planes.contiguous(memory_format=self.memory_format)
        for convolution in self.convolutions:
            planes = convolution(planes).relu_()
        features = planes.flatten(1)
        for layer in self.dense:
            features = layer(features).relu_()
        return features


def flat_layer(layer: nn.Module) -> Tensor:
    """Its part of the flat weights: an (inputs, outputs) matrix, with the bias as one more row."""
    weight, bias = layer.parameters()
    return torch.vstack([weight.flatten(1).T, bias]).detach()


def load_flat_layer(layer: nn.Module, matrix: Array, biases: Array) -> None:
    """The reverse of `flat_layer`."""
    weight, bias = layer.parameters()
    weight.detach().copy_(torch.tensor(matrix).T.reshape(weight.shape))
    bias.detach().copy_(torch.tensor(biases))


def multiply_tensors(values: Tensor, weight: Tensor) -> Tensor:
    """For `residual.forward`."""
    if weight.ndim == 2:
        return values @ weight
    # torch lists the axes in another order. The memory stays channels-last, which is faster.
    planes, filters = values.permute(0, 3, 1, 2), weight.permute(3, 2, 0, 1)
    return functional.conv2d(planes, filters, padding=BOARD_LAYER.padding).permute(0, 2, 3, 1)


class Lstm(nn.Module):
    """Its whole state is one row of numbers, which is easy to keep for each game."""

    def __init__(self, inputs: int, width: int, longest_span: int) -> None:
        super().__init__()
        self.cells = nn.LSTM(inputs, width, batch_first=True)
        self.state_size = 2 * width
        """The outputs, and then the cells."""
        # With the usual biases a cell halves at each step, and no gradient crosses a long delay.
        # These make each cell start as an average over its own span of steps.
        input_gates, forget_gates, *_ = self.cells.get_parameter("bias_hh_l0").detach().chunk(4)
        forget_gates.copy_(torch.logspace(0, 1, width, base=longest_span).log())
        input_gates.copy_(-forget_gates)

    def forward(self, inputs: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """From (games, steps, inputs) to (games, steps, width), and the states after them."""
        before = tuple(half.contiguous() for half in states[None].chunk(2, dim=2))
        outputs, after = self.cells(inputs, before)
        return outputs, torch.cat(after, dim=2)[0]


def recall_states(batch: arena.Batch, size: int) -> Array:
    """What `keep_states` was last given for each game, or zeros."""
    blank = np.zeros(size, np.float32)
    return np.array([memory.get("lstm", blank) for memory in batch.memory])


def keep_states(batch: arena.Batch, states: Array) -> None:
    for memory, state in zip(batch.memory, states, strict=True):
        memory["lstm"] = state
