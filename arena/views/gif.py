"""Writes a game as a GIF a frame at a time, so that neither memory nor the file can grow far."""

import io
import math
import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import InputError
from arena.files import start_of_output, write_whole
from arena.terminal import notice
from arena.views.display import seconds_per_step
from arena.views.moments import Line, Moment, whole_ticks
from arena.views.painter import Painter

MAX_FRAMES, MAX_BYTES, MAX_SIDE = 900, 10_000_000, 720
SHORTEST_FRAME, LAST_FRAME = 0.03, 2.5  # Seconds. Browsers slow down frames that are much shorter.
_UNCHANGED = 255  # The transparent palette entry.
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def write_gif(game: Game, moments: Iterable[Moment], path: Path, speed: float) -> Line:
    """A game that does not fit is shown from its start, and then jumps to its last position."""
    replacing = _holds_gif(path)
    painter, frames = Painter(game), _Frames()
    period = seconds_per_step(game) / speed
    stride = math.ceil(SHORTEST_FRAME / period)
    cut_at = None
    for moment in whole_ticks(moments):
        if moment.line:
            frames.add(painter.paint(moment), LAST_FRAME)
            line = moment.line
        elif cut_at is None and moment.elapsed % stride == 0:
            if frames.is_full:
                cut_at = moment.elapsed
                frames.add(painter.paint(moment, "Skipping to the end"), LAST_FRAME / 2)
            else:
                frames.add(painter.paint(moment), stride * period)
    write_whole(path, frames.finish())
    notice(f"{'Replaced' if replacing else 'Wrote'} {path}.")
    if cut_at is not None:
        unit = "ticks" if game.rules.simultaneous else "steps"
        notice(
            f"The GIF is cut: it shows the first {cut_at:,} of {moment.elapsed:,} {unit}, "
            "and then the end. A higher --speed fits more in."
        )
    return line


def _holds_gif(path: Path) -> bool:
    """Refuses a path that holds anything else, since that is probably a typing mistake."""
    signature = start_of_output(path, 4)
    if signature not in (b"GIF8", b""):
        raise InputError(f"{path} exists and is not a GIF; choose another name")
    return bool(signature)


class _Frames:
    """Encoded frames. Each holds only the pixels that changed, in a palette of its own."""

    def __init__(self) -> None:
        self._data = io.BytesIO()
        self._frames = 0
        self._shown: Array | None = None

    @property
    def is_full(self) -> bool:
        """Whether only the two closing frames still fit, however badly they compress."""
        worst_frame = 3 * MAX_SIDE**2 // 2
        return self._frames + 2 >= MAX_FRAMES or self._data.tell() + 3 * worst_frame > MAX_BYTES

    def add(self, picture: pygame.Surface, seconds: float) -> None:
        if max(picture.size) > MAX_SIDE:
            picture = pygame.transform.smoothscale_by(picture, MAX_SIDE / max(picture.size))
        width, height = picture.size
        pixels = np.frombuffer(pygame.image.tobytes(picture, "RGBX"), np.uint32).reshape(height, -1)
        if self._shown is None:
            self._data.write(b"GIF89a" + struct.pack("<HH3x", width, height) + _LOOP_FOR_EVER)
            self._shown = ~pixels
        changed = pixels != self._shown
        changed[0, 0] |= not changed.any()  # A frame cannot be empty.
        patch, corner = _patch(pixels, changed)
        self._data.writelines(
            GifImagePlugin.getdata(
                patch,
                corner,
                duration=round(seconds * 100) * 10,
                transparency=_UNCHANGED,
                disposal=1,
                include_color_table=True,
            )
        )
        self._shown = pixels
        self._frames += 1

    def finish(self) -> bytes:
        return self._data.getvalue() + b";"


def _patch(pixels: Array, changed: Array) -> tuple[Image.Image, tuple[int, int]]:
    """The smallest paletted image that covers the changes, and where its corner goes."""
    fresh = pixels[changed]
    strip = Image.frombytes("RGB", (len(fresh), 1), fresh.tobytes(), "raw", "RGBX")
    strip = strip.quantize(_UNCHANGED, Image.Quantize.MEDIANCUT)
    indices = np.full(pixels.shape, _UNCHANGED, np.uint8)
    indices[changed] = np.asarray(strip)[0]
    rows, cols = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    patch = Image.fromarray(indices[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1])
    patch.putpalette(bytes(strip.getpalette() or ())[:768].ljust(768, b"\0"))
    return patch, (int(cols[0]), int(rows[0]))
