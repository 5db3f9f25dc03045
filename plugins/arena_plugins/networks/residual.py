"""A residual network with a policy head and a value head, as a function of named weights.

`forward` takes torch's tensors, to learn, or NumPy's arrays, to play without loading torch.
Boards are channels-last, and a layer is a `BOARD_LAYER` if its weight is (3, 3, in, out).
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

import arena
from arena import Array
from arena_plugins.networks.layers import Convolution, check_weights

Tensor: TypeAlias = Any
"""Of either library."""
Multiply: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""Applies a layer's weight to its inputs."""

BOARD_LAYER = Convolution(0, 0, 0, 0, padded=True)
"""Its sizes are those of its inputs and its weight."""
_MAX_WEIGHTS = 50_000_000
_HEAD_CHANNELS, _VALUE_UNITS = 8, 64


def forward(
    weights: Mapping[str, Tensor], inputs: Tensor, multiply: Multiply
) -> tuple[Tensor, Tensor]:
    """The logit of each action, and the mover's value before its tanh."""

    def layer(name: str, values: Tensor) -> Tensor:
        return multiply(values, weights[f"{name}.weight"]) + weights[f"{name}.bias"]

    def relu(values: Tensor) -> Tensor:
        return values.clip(min=0)

    trunk = relu(layer("stem", inputs))
    for block in range(sum(name.endswith("inner.weight") for name in weights)):
        inner = relu(layer(f"block{block}.inner", trunk))
        trunk = relu(trunk + layer(f"block{block}.outer", inner))
    if "squeeze.weight" in weights:
        trunk = relu(layer("squeeze", trunk)).reshape(len(inputs), -1)
    return layer("policy", trunk), layer("value", relu(layer("judge", trunk)))[:, 0]


def multiply_arrays(values: Array, weight: Array) -> Array:
    """One product for each position. In a shared one, its rounding would depend on the batch."""
    shape = (*values.shape[:-1], weight.shape[-1])
    if weight.ndim == 4:
        cells = values.reshape(len(values), -1, values.shape[-1])
        padded = np.concatenate([cells, np.zeros_like(cells[:, :1])], axis=1)
        values = padded.take(_windows(*values.shape[1:3]), axis=1)
        weight = weight.reshape(-1, shape[-1])
    return (values.reshape(len(values), -1, len(weight)) @ weight).reshape(shape)


@cache
def _windows(rows: int, cols: int) -> Array:
    return BOARD_LAYER._replace(rows=rows, cols=cols).windows()


class Encoding:
    """Observations, scaled by their bounds, and the seat to move, as a network's inputs."""

    def __init__(self, game: arena.Game, convolutional: bool) -> None:
        space = game.rules.observation
        if convolutional and len(space.shape) < 2:
            raise arena.InputError(
                f"network=conv needs a board, but {game.name}'s observation is a vector"
            )
        self._convolutional = convolutional
        low, high = arena.finite_bounds(space)
        largest = np.maximum(np.abs(low), np.abs(high))
        self._scale = (1 / np.where(largest > 0, largest, 1)).astype(np.float32).ravel()
        self._board = space.shape[-2:] if convolutional else ()
        self.shape = (*self._board, self._scale.size // math.prod(self._board) + 1)

    def __call__(self, observations: Array, seats: Array) -> Array:
        count = len(observations)
        inputs = np.empty((count, *self.shape), np.float32)
        planes = (observations.reshape(count, -1) * self._scale).reshape(count, -1, *self._board)
        inputs[..., :-1] = planes.transpose(0, 2, 3, 1) if self._convolutional else planes
        inputs[..., -1] = seats.reshape(count, *[1] * len(self._board))
        return inputs


def initial_weights(
    inputs: tuple[int, ...], actions: int, width: int, blocks: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Blocks and heads end in zeros, so a deep network learns without normalisation layers."""
    *board, channels = inputs
    window = (BOARD_LAYER.side,) * 2 if board else ()
    features = math.prod(board) * _HEAD_CHANNELS if board else width
    shapes = {"stem": (*window, channels, width)}
    for block in range(blocks):
        shapes[f"block{block}.inner"] = shapes[f"block{block}.outer"] = (*window, width, width)
    if board:
        shapes["squeeze"] = (width, _HEAD_CHANNELS)
    shapes |= {
        "policy": (features, actions),
        "judge": (features, _VALUE_UNITS),
        "value": (_VALUE_UNITS, 1),
    }
    count = sum(map(math.prod, shapes.values()))
    check_weights(f"width={width},blocks={blocks}", count, _MAX_WEIGHTS)
    weights = {}
    for name, shape in shapes.items():
        is_last = name.endswith(("outer", "policy", "value"))
        spread = 0.0 if is_last else math.sqrt(2 / math.prod(shape[:-1]))
        weights[f"{name}.weight"] = rng.normal(0, spread, shape).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(shape[-1], np.float32)
    return weights
