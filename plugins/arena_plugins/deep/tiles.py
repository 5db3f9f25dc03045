"""Plays with a torch network so that a game's result does not depend on the rest of its batch."""

from collections.abc import Callable

import numpy as np
import torch

from arena import Array
from arena_plugins.deep.runtime import threads

TILE = 16


def in_tiles(network: Callable[..., torch.Tensor], *inputs: Array) -> Array:
    """torch rounds differently at each batch size and thread count, so both are held fixed."""
    with threads(1), torch.inference_mode():
        outputs = torch.cat(list(map(network, *map(_tiles, inputs))))
    return outputs.numpy()[: len(inputs[0])]


def _tiles(rows: Array) -> tuple[torch.Tensor, ...]:
    padded = np.zeros((len(rows) + -len(rows) % TILE, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return torch.from_numpy(padded).split(TILE)  # type: ignore[no-untyped-call]
