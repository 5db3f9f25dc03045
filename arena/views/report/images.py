"""Pictures for replays: each frame as the patches that changed, and each patch stored once."""

import base64
import hashlib
import io
from typing import NamedTuple

import numpy as np
import pygame
from PIL import Image
from scipy import ndimage

from arena.engine.rules import Array

_CELL = 4  # Pixels. Changes this close together share a patch.
_MOST_PATCHES = 40
_LARGEST_EXACT = 160**2  # Pixels. Larger patches are compressed with loss.
_STILL_SIDE, _MOTION_SIDE, _POSTER_SIDE = 900, 360, 280


class Patch(NamedTuple):
    image: int
    left: int
    top: int
    width: int
    height: int


class ImageSet:
    """Pictures are (height, width) arrays of RGBX pixels packed in uint32."""

    def __init__(self) -> None:
        self.images: list[str] = []
        """WebP files in base 64."""
        self.size = 0
        self._known: dict[bytes, int] = {}

    def patches(self, before: Array, after: Array) -> list[Patch] | None:
        """What turns one picture into the other, unless so much changed that patching is waste."""
        changed = Image.fromarray((before != after).view(np.uint8) * 255).reduce(_CELL)
        regions = ndimage.find_objects(ndimage.label(np.asarray(changed), np.ones((3, 3)))[0])
        if len(regions) > _MOST_PATCHES:
            return None
        parts = [(_scaled(rows), _scaled(cols)) for rows, cols in regions]
        if 3 * sum(after[part].size for part in parts) > 2 * after.size:
            return None
        return [self._patch(after[rows, cols], cols.start, rows.start) for rows, cols in parts]

    def whole(self, picture: Array, in_motion: bool) -> Patch:
        """A picture that is about to be replaced by another can do with less detail."""
        return self._patch(picture, 0, 0, _MOTION_SIDE if in_motion else _STILL_SIDE)

    def exact(self, picture: Array) -> int:
        """The index of an image that loses nothing, whatever its size."""
        return self._patch(picture, 0, 0, None).image

    def _patch(self, pixels: Array, left: int, top: int, side: int | None = _STILL_SIDE) -> Patch:
        height, width = pixels.shape
        key = hashlib.sha256(f"{width} {side} ".encode() + pixels.tobytes()).digest()
        if key not in self._known:
            self._known[key] = len(self.images)
            self.images.append(_webp(pixels, side))
            self.size += len(self.images[-1])
        return Patch(self._known[key], left, top, width, height)


def pixels_of(surface: pygame.Surface) -> Array:
    pixels = np.frombuffer(pygame.image.tobytes(surface, "RGBX"), np.uint32)
    return pixels.reshape(surface.height, surface.width)


def poster(picture: Array) -> str:
    return _webp(picture, _POSTER_SIDE)


def _scaled(cells: slice) -> slice:
    return slice(cells.start * _CELL, cells.stop * _CELL)


def _webp(pixels: Array, side: int | None) -> str:
    image = Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "RGBX")
    if side:
        image.thumbnail((side, side), Image.Resampling.HAMMING)
    file = io.BytesIO()
    if side is None or pixels.size <= _LARGEST_EXACT:
        image.save(file, "WEBP", lossless=True, method=0, quality=20)
    else:
        image.save(file, "WEBP", method=2, quality=60 if side == _MOTION_SIDE else 85)
    return base64.b64encode(file.getvalue()).decode()
