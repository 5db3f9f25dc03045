"""Plays with a torch network so that a game's result does not depend on the rest of its batch."""

from collections.abc import Callable

import numpy as np
import torch

from arena import Array
from arena_plugins.deep.runtime import threads

TILE = 16


def in_tiles(network: Callable[[torch.Tensor], torch.Tensor], inputs: Array) -> Array:
    """torch rounds differently at each batch size and thread count, so both are held fixed."""
    padded = np.zeros((len(inputs) + -len(inputs) % TILE, *inputs.shape[1:]), np.float32)
    padded[: len(inputs)] = inputs
    with threads(1), torch.inference_mode():
        outputs = torch.cat([network(tile) for tile in torch.from_numpy(padded).split(TILE)])
    return outputs.numpy()[: len(inputs)]
