"""The convolutions with which a network looks at a picture or a board."""

from torch import nn

_PATCH, _LARGE_PATCH, _LARGE_PICTURE = 4, 8, 64  # Pixels along a side.

Shape = tuple[int, ...]
"""Planes, rows and columns."""


def convolutions(
    inputs: Shape, channels: list[int], pictures: bool
) -> tuple[list[nn.Conv2d], list[Shape]]:
    """The layers; and the shape of the inputs, followed by that of each layer's outputs.

    A picture is cut into patches and then halved by each layer, which keeps it cheap on a CPU.
    A board keeps all its cells.
    """
    layers: list[nn.Conv2d] = []
    shapes = [inputs]
    for width in channels:
        planes, *grid = shapes[-1]
        if pictures and not layers:
            patch = _LARGE_PATCH if min(grid) >= _LARGE_PICTURE else _PATCH
            size = stride = min(patch, *grid)
            padding = 0
        else:
            size, padding = (3, 1) if max(grid) > 1 else (1, 0)
            stride = 2 if pictures else 1
        layers.append(nn.Conv2d(planes, width, size, stride, padding))
        shapes.append((width, *((side + 2 * padding - size) // stride + 1 for side in grid)))
    return layers, shapes
