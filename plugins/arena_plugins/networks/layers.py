"""What a network is: any convolutions, then dense layers. Every layer but the last ends in a ReLU.

Its weights can be one flat float32 vector: each layer's (inputs, outputs) matrix, then its bias.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from gymnasium.spaces import Box
from pydantic import AfterValidator

import arena
from arena import Array

MAX_WEIGHTS = 20_000_000
WHITE = 255
PADDING = -1  # As a cell's number.
_PATCH, _LARGE_PATCH, _LARGE_PICTURE, _LARGE_GRID = 4, 8, 64, 20  # Cells along a side.

Shape = tuple[int, ...]
Style = Literal["board", "picture", "unpadded"]


class Convolution(NamedTuple):
    """Square filters over planes of rows and columns."""

    planes: int
    rows: int
    cols: int
    filters: int
    side: int = 3
    stride: int = 1
    padded: bool = False

    @property
    def padding(self) -> int:
        """Zeros beyond each edge. A padded layer has just enough to centre a filter on any cell."""
        return self.side // 2 if self.padded else 0

    @property
    def inputs(self) -> Shape:
        return self.planes, self.rows, self.cols

    @property
    def outputs(self) -> Shape:
        spare = 2 * self.padding - self.side
        return self.filters, *((length + spare) // self.stride + 1 for length in self.inputs[1:])

    def windows(self) -> Array:
        """The cells under a filter in each of its places, all row by row: (places, side * side)."""
        cells = np.arange(self.rows * self.cols).reshape(self.rows, self.cols)
        cells = np.pad(cells, self.padding, constant_values=PADDING)
        squares = np.lib.stride_tricks.sliding_window_view(cells, (self.side, self.side))
        return squares[:: self.stride, :: self.stride].reshape(-1, self.side**2)


class Network:
    """`sizes` are the dense layers' inputs, hidden widths and outputs."""

    def __init__(self, sizes: Sequence[int], convolutions: Sequence[Convolution] = ()) -> None:
        self.sizes = sizes
        self.convolutions = convolutions
        self.inputs = convolutions[0].inputs if convolutions else (sizes[0],)
        self.shapes: list[Shape] = [
            *((each.planes, each.side, each.side, each.filters) for each in convolutions),
            *pairwise(sizes),
        ]
        """Of each layer's weights. The last axis is its outputs."""
        self.matrices = [(math.prod(shape[:-1]), shape[-1]) for shape in self.shapes]
        self.weight_count = sum((inputs + 1) * outputs for inputs, outputs in self.matrices)

    @classmethod
    def plan(cls, inputs: Shape, channels: str, hidden: str, outputs: int, style: Style) -> Self:
        """From the options that users type. `inputs` are planes, rows and columns."""
        layers: list[Convolution] = []
        for filters in widths(channels):
            layers.append(_convolution(inputs, filters, style, first=not layers))
            inputs = layers[-1].outputs
        return cls([math.prod(inputs), *widths(hidden), outputs], layers)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        rows = arrays["convolutions"].tolist() if "convolutions" in arrays else []
        return cls(arrays["sizes"].tolist(), [Convolution(*row) for row in rows])

    def arrays(self) -> dict[str, Array]:
        """As a model holds it. The column for `padded` is there only if a layer is."""
        arrays = {"sizes": np.array(self.sizes, np.int64)}
        if self.convolutions:
            table = np.array(self.convolutions, np.int64)
            arrays["convolutions"] = table if table[:, -1].any() else table[:, :-1].copy()
        return arrays

    def split(self, weights: Array) -> list[tuple[Array, Array]]:
        """Each layer's matrix and its bias, as views into the flat `weights`."""
        views, start = [], 0
        for inputs, outputs in self.matrices:
            block = weights[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            views.append((block[:-1], block[-1]))
            start += block.size
        return views

    def initial_weights(self, rng: np.random.Generator) -> Array:
        """The last layer starts small, so that no action is preferred strongly at first."""
        weights = np.zeros(self.weight_count, np.float32)
        for matrix, _ in self.split(weights):
            matrix[:] = rng.normal(0, math.sqrt(1 / len(matrix)), matrix.shape)
        self.split(weights)[-1][0][:] *= 0.1
        return weights


def _convolution(inputs: Shape, filters: int, style: Style, first: bool) -> Convolution:
    planes, rows, cols = inputs
    if style == "unpadded":  # Each layer shrinks the grid, which leaves fewer weights to evolve.
        side = min(3, rows, cols)
        stride = side if max(rows, cols) >= _LARGE_GRID else 1
        return Convolution(planes, rows, cols, filters, side, stride)
    if style == "picture" and first:  # Cutting it into patches keeps it cheap on a CPU.
        side = min(_LARGE_PATCH if min(rows, cols) >= _LARGE_PICTURE else _PATCH, rows, cols)
        return Convolution(planes, rows, cols, filters, side, stride=side)
    side, stride = 3 if max(rows, cols) > 1 else 1, 2 if style == "picture" else 1
    return Convolution(planes, rows, cols, filters, side, stride, padded=True)


def policy_network(
    game: arena.Game, hidden: str, channels: str = "0", history: int = 1, seen: Box | None = None
) -> Network:
    """From the latest `history` observations, or views of the space `seen`, to the actions."""
    space = seen or game.rules.observation
    if widths(channels) and len(space.shape) < 2:
        raise arena.InputError(
            f"channels={channels} needs a board or a picture, "
            f"not observations of shape {space.shape}"
        )
    planes, *grid = plane_shape(space)
    inputs = history * planes, *grid
    network = Network.plan(inputs, channels, hidden, output_count(game), "unpadded")
    check_weights(f"hidden={hidden}", Network(network.sizes).weight_count)
    return network


def _check_widths(text: str) -> str:
    if not re.fullmatch(r"0|[1-9]\d{0,3}(x[1-9]\d{0,3}){0,7}", text):
        raise ValueError("should be up to 8 widths below 10000, such as 64x64, or 0 for none")
    return text


Widths = Annotated[str, AfterValidator(_check_widths)]
"""The option `hidden`, of the dense layers, or `channels`, of the convolutions before them."""


def widths(text: str) -> list[int]:
    return [int(width) for width in text.split("x") if width != "0"]


def check_weights(options: str, count: int, limit: int = MAX_WEIGHTS) -> None:
    """Before any memory is taken. `options` are those to blame, as a user would type them."""
    if count > limit:
        raise arena.InputError(f"{options} makes {count:,} weights; the limit is {limit:,}")


def output_count(game: arena.Game) -> int:
    """One for each discrete action, or for each number in a continuous one."""
    return game.action_count or math.prod(game.rules.actions.shape or ())


def is_picture(space: Box) -> bool:
    return len(space.shape) > 1 and space.dtype == np.uint8 and bool((space.high == WHITE).all())


def plane_shape(space: Box) -> Shape:
    """Planes, rows and columns. A vector is as many planes of one cell."""
    grid = space.shape[-2:] if len(space.shape) > 1 else (1, 1)
    return (math.prod(space.shape) // math.prod(grid), *grid)
