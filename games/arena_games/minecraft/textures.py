"""Block faces and clouds, made from seeded noise. Each is indexed by row, column and channel."""

import numpy as np

from arena import Array

TEXELS = 16  # Along a block's side.
GRASS_SIDE, GRASS_TOP, SOIL, STONE_BRICK, PAVING = range(5)
GREEN, BROWN, GREY, SAND = (98, 176, 62), (134, 94, 60), (142, 144, 150), (186, 170, 138)
CLOUD_CELLS = 32


def block_faces() -> Array:
    """One texture for each of the names above."""
    rng = np.random.default_rng(0)

    def speckled(colour: tuple[int, int, int], roughness: float) -> Array:
        return (1 + roughness * rng.integers(-2, 3, (TEXELS, TEXELS, 1))) * colour

    grass, soil = speckled(GREEN, 0.06), speckled(BROWN, 0.08)
    fringe = np.arange(TEXELS)[:, None, None] < rng.integers(6, 11, (TEXELS, 1))
    grass_side = np.where(fringe, grass, np.where(np.roll(fringe, 1, axis=0), 0.7 * soil, soil))
    bricks = _jointed(speckled(GREY, 0.035), height=TEXELS // 2, stagger=TEXELS // 2)
    paving = _jointed(speckled(SAND, 0.025), height=TEXELS, stagger=0)
    return np.stack([grass_side, grass, soil, bricks, paving])


def _jointed(face: Array, height: int, stagger: int) -> Array:
    """Cut a face into courses of stones, each with a lit edge and a dark one."""
    row, col = np.indices((TEXELS, TEXELS))
    down, along = row % height, (col + row // height * stagger) % TEXELS
    face[(down == 0) | (along == 0)] *= 1.12
    face[(down == height - 1) | (along == TEXELS - 1)] *= 0.68
    return face


def clouds() -> Array:
    """Booleans for a patch of sky that tiles, true under cloud."""
    noise = np.random.default_rng(1).random((CLOUD_CELLS, CLOUD_CELLS))
    for axis in (0, 1, 0, 1):
        noise = noise + np.roll(noise, 1, axis)
    return np.asarray(noise > np.quantile(noise, 0.72))
