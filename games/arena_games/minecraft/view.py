"""Flat-shaded frames, for agents, and a map in characters, for terminals."""

from collections.abc import Callable

import numpy as np

from arena import Array, State
from arena_games.minecraft import camera, world

SIZE = (560, 560)  # Of the drawing.

# Blocks go by surface, from `camera.LEDGE` on. With fading, each material keeps its own greys.
SKY_GREY, FLOOR_GREY = [255], [20]
GREYS = [[170], [220], [200], [110], [95]]
SKY_COLOR, FLOOR_COLOR = [150, 200, 255], [110, 80, 50]
COLORS = [[50, 160, 50], [80, 220, 70], [65, 195, 60], [150, 150, 155], [125, 125, 130]]
# Blocks darken with depth, which shows how far away one is when it fills the frame.
FADE_PER_BLOCK, MAX_FADE = 6, 30


def _observer(
    sky: list[int], floor: list[int], blocks: list[list[int]]
) -> Callable[[State, Array], None]:
    above, below = np.array([sky, *blocks]), np.array([floor, *blocks])
    channels = len(sky)

    def observe(state: State, out: Array) -> None:
        resolution = out.shape[1]
        half = (resolution + 1) // 2
        surfaces, depths = np.empty(half, np.uint8), np.empty(half)
        gaze = world.gaze(state)
        for col in range(resolution):
            dx, dy = camera.column_ray(gaze, col, resolution)
            camera.trace_column(state, dx, dy, resolution, surfaces, depths)
            for row in range(half):
                surface = surfaces[row]
                fade = min(int(FADE_PER_BLOCK * depths[row]), MAX_FADE) * (surface != camera.OPEN)
                for channel in range(channels):
                    out[channel, row, col] = above[surface, channel] - fade
                    out[channel, resolution - 1 - row, col] = below[surface, channel] - fade

    return observe


observe_grey = _observer(SKY_GREY, FLOOR_GREY, GREYS)
observe_color = _observer(SKY_COLOR, FLOOR_COLOR, COLORS)


def text(state: State) -> str:
    """The room from above: `T` is a tower, `o` a broken one, and the arrow is the player."""
    plan = np.array(list(".#To"))[state["cells"]]
    plan[int(state["y"]), int(state["x"])] = ">v<^"[round(state["heading"] / 90) % 4]
    return "\n".join(" ".join(row) for row in plan)
