"""The screen in coarse grey pixels, for agents, and in characters, for terminals."""

import math

import numpy as np

from arena import Array, State
from arena_games.flappy import rules

PIXELS = (1, 64, 48)
GROUND_Y = rules.LOWEST_Y + rules.BIRD_HEIGHT  # The picture ends here: nothing is below.
SKY, PIPE, BIRD = 0, 128, 255
ZOOM = 1.25  # Pixels of the drawing to one of the game's.
SIZE = (round(rules.WIDTH * ZOOM), 560)


def observe_pixels(state: State, out: Array) -> None:
    for pipe in range(rules.PIPES):
        left, top = state["pipe_x"][pipe] - rules.PIPE_WIDTH / 2, state["pipe_top"][pipe]
        _fill(out, left, 0, rules.PIPE_WIDTH, top, PIPE)
        _fill(out, left, top + state["pipe_gap"], rules.PIPE_WIDTH, GROUND_Y, PIPE)
    bird_left = rules.BIRD_X - rules.BIRD_WIDTH / 2
    _fill(out, bird_left, state["y"], rules.BIRD_WIDTH, rules.BIRD_HEIGHT, BIRD)


def _fill(out: Array, left: float, top: float, width: float, height: float, shade: int) -> None:
    _, rows, cols = out.shape
    first_row, end_row = _span(top, height, rows, GROUND_Y)
    first_col, end_col = _span(left, width, cols, rules.WIDTH)
    for row in range(first_row, end_row):
        for col in range(first_col, end_col):
            out[0, row, col] = shade


def _span(begin: float, length: float, pixels: int, extent: float) -> tuple[int, int]:
    first = math.floor(begin * pixels / extent + 0.5)
    end = math.floor((begin + length) * pixels / extent + 0.5)
    return max(first, 0), min(end, pixels)


def text(state: State) -> str:
    screen = np.zeros((1, 20, 36), np.uint8)
    observe_pixels(state, screen)
    symbols = {SKY: " ", PIPE: "#", BIRD: "@"}
    lines = ["".join(symbols[shade] for shade in row) for row in screen[0].tolist()]
    return "\n".join([*lines, "=" * screen.shape[2]])
