"""The Q-network: convolutions if any, dense layers, and a plain or dueling head."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.deep.arrays import module_arrays
from arena_plugins.mlp.network import MAX_WEIGHTS, widths
from arena_plugins.qlearning.design import Design
from arena_plugins.qlearning.encoding import is_picture

_PATCH, _LARGE_PATCH, _LARGE_PICTURE = 4, 8, 64  # Pixels along a side.


class QNetwork(nn.Module):
    def __init__(self, game: arena.Game, design: Design, inputs: tuple[int, ...]) -> None:
        super().__init__()
        pictures = is_picture(game.rules.observation)
        self.convolutions, features = _convolutions(inputs, widths(design.channels), pictures)
        sizes = [features, *widths(design.hidden)]
        if (count := sum(ins * outs for ins, outs in pairwise(sizes))) > MAX_WEIGHTS:
            raise arena.InputError(
                f"hidden={design.hidden} makes {count:,} weights; the limit is {MAX_WEIGHTS:,}"
            )
        self.dense = nn.ModuleList(nn.Linear(ins, outs) for ins, outs in pairwise(sizes))
        self.head = nn.Linear(sizes[-1], game.action_count + design.dueling)
        self._dueling = design.dueling

    def forward(self, planes: Tensor) -> Tensor:
        if self.convolutions:
            planes = planes.contiguous(memory_format=torch.channels_last)  # Quicker on a CPU.
        for convolution in self.convolutions:
            planes = convolution(planes).relu_()
        features = planes.flatten(1)
        for layer in self.dense:
            features = layer(features).relu_()
        return self._action_values(self.head(features))

    def model_weights(self) -> dict[str, Array]:
        """Without convolutions, in the flat form that plays without loading torch."""
        if self.convolutions:
            return module_arrays(self, "network")
        *hidden, head = (_with_bias(layer) for layer in [*self.dense, self.head])
        # A dueling head is linear, so it folds into the last layer.
        blocks = [block.cpu().numpy() for block in [*hidden, self._action_values(head)]]
        sizes = [len(blocks[0]) - 1, *(block.shape[1] for block in blocks)]
        return {"weights": np.concatenate(blocks, axis=None), "sizes": np.array(sizes)}

    def _action_values(self, outputs: Tensor) -> Tensor:
        if not self._dueling:
            return outputs
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return advantages + (value - advantages.mean(1, keepdim=True))


def _convolutions(
    inputs: tuple[int, ...], channels: list[int], pictures: bool
) -> tuple[nn.ModuleList, int]:
    """The layers, and how many features they leave.

    A picture is cut into patches and then halved by each layer, which keeps it cheap on a CPU.
    A board keeps all its cells.
    """
    layers = nn.ModuleList()
    planes, *grid = inputs
    for width in channels:
        if pictures and not layers:
            patch = _LARGE_PATCH if min(grid) >= _LARGE_PICTURE else _PATCH
            size = stride = min(patch, *grid)
            padding = 0
        else:
            size, padding = (3, 1) if max(grid) > 1 else (1, 0)
            stride = 2 if pictures else 1
        layers.append(nn.Conv2d(planes, width, size, stride, padding))
        planes, grid = width, [(side + 2 * padding - size) // stride + 1 for side in grid]
    return layers, planes * math.prod(grid)


def _with_bias(layer: nn.Module) -> Tensor:
    """A dense layer's (inputs, outputs) matrix, with its bias as one more row."""
    weight, bias = layer.parameters()
    return torch.vstack([weight.T, bias]).detach()
