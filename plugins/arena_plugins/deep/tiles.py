"""Plays with a torch network so that a game's result does not depend on the rest of its batch."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arena import Array
from arena_plugins.deep.arrays import load_module
from arena_plugins.deep.runtime import seeded, threads

TILE = 16
_ALIGNMENT = 4  # Floats.

Network = TypeVar("Network", bound=nn.Module)


def load_for_play(
    build: Callable[[], Network], weights: Mapping[str, Array], prefix: str
) -> Network:
    with seeded(np.random.default_rng(0)):
        network = build()
    load_module(network, weights, prefix)
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.in_features % _ALIGNMENT:
            layer.register_forward_pre_hook(_align_rows)
    return network


def in_tiles(network: Callable[..., Tensor], *inputs: Array) -> Array:
    """torch rounds differently at each batch size and thread count, so both are held fixed."""
    with threads(1), torch.inference_mode():
        outputs = torch.cat(list(map(network, *map(_tiles, inputs))))
    return outputs.numpy()[: len(inputs[0])]


def _align_rows(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """A small matrix product rounds a row by where in memory it begins, so all begin alike."""
    (rows,) = inputs
    width = rows.shape[1]
    return functional.pad(rows, (0, -width % _ALIGNMENT))[:, :width]


def _tiles(rows: Array) -> tuple[Tensor, ...]:
    padded = np.zeros((len(rows) + -len(rows) % TILE, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return torch.from_numpy(padded).split(TILE)  # type: ignore[no-untyped-call]
