"""The field in a window: a meadow with a stone wall, and the catch so far below it."""

import functools
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pygame
from pygame import Vector2

from arena import State
from arena_games.painting import BACKGROUND, OPAQUE, SEAT_COLOURS, label, put, slab
from arena_games.pursuit.animals import fox, rabbit
from arena_games.pursuit.grid import NOWHERE, field
from arena_games.pursuit.view import BAR, CANVAS, SIDE, layout

GRASS, TUFT, HEDGE, STONE = ("#35683f", "#396f44"), "#4d8a54", "#24492d", "#a39d92"
FLOWERS = ("#e9e4c8", "#d9b8e6")
FAINT, ICON = 45, 36


def draw(state: State, surface: pygame.Surface, pointed: int | None = None) -> None:
    size = int(state["size"])
    pitch, _ = layout(size)
    surface.blit(_meadow(size))
    if not state["done"]:
        mover = int(state["player"])
        cell = state["hunters"][mover]
        _frame(surface, _area(size, cell), SEAT_COLOURS[mover])
        if pointed is not None:
            _frame(surface, _area(size, field(size).targets[cell, pointed]), "white")

    crowds: dict[int, list[Callable[[int], pygame.Surface]]] = defaultdict(list)
    for cell in state["prey"][state["prey"] != NOWHERE]:
        crowds[cell].append(rabbit)
    for seat, cell in enumerate(state["hunters"]):
        crowds[cell].append(functools.partial(fox, seat))
    for cell, crowd in crowds.items():
        # Animals that share a cell stand in a ring, smaller, so that all are seen.
        side, spread = (pitch, 0.0) if len(crowd) == 1 else (pitch * 2 // 3, pitch / 4.5)
        for place, animal in enumerate(crowd):
            aside = Vector2(-spread, 0).rotate(30 + 360 * place / len(crowd))
            put(surface, animal(side), aside + _area(size, cell).center)
    _draw_bar(state, surface)


def _area(size: int, cell: int) -> pygame.Rect:
    (pitch, margin), (row, col) = layout(size), divmod(int(cell), size)
    return pygame.Rect(margin + col * pitch, margin + row * pitch, pitch, pitch)


def _frame(surface: pygame.Surface, area: pygame.Rect, colour: str) -> None:
    pygame.draw.rect(surface, colour, area, width=2, border_radius=area.width // 6)


def _draw_bar(state: State, surface: pygame.Surface) -> None:
    """A rabbit for each prey, faint until it is caught."""
    count, y = len(state["prey"]), SIDE + BAR // 2 - 4
    gap = min(ICON - 4, (SIDE - 170) / count)
    for prey in range(count):
        put(
            surface, rabbit(ICON), (30 + prey * gap, y), OPAQUE if prey < state["caught"] else FAINT
        )
    label(surface, f"Tick {state['ticks']}", (SIDE - 56, y + 2), 24)


@functools.cache
def _meadow(size: int) -> pygame.Surface:
    """All that never moves, painted at twice the size."""
    large, rng = pygame.Surface([2 * length for length in CANVAS]), np.random.default_rng(size)
    large.fill(BACKGROUND)
    areas = [pygame.Rect([2 * each for each in _area(size, cell)]) for cell in range(size * size)]
    pitch = areas[0].width
    slab(large, HEDGE, areas[0].union(areas[-1]).inflate(32, 32), 28)
    for cell, area in enumerate(areas):
        large.fill(GRASS[sum(divmod(cell, size)) % 2], area)
        root, growth = Vector2(*rng.uniform(0.25, 0.8, 2)) * pitch + area.topleft, rng.random()
        if growth < 0.45:
            for lean in (-30, 0, 30):
                foot = root + Vector2(lean * pitch / 900, 0)
                tip = root + Vector2(0, -0.14 * pitch).rotate(lean)
                pygame.draw.line(large, TUFT, foot, tip, 1 + pitch // 40)
        elif growth < 0.55:
            for angle in range(0, 360, 72):
                petal = root + Vector2(0, 0.04 * pitch).rotate(angle)
                pygame.draw.circle(large, FLOWERS[cell % 2], petal, 0.028 * pitch)
    for cell in np.flatnonzero(field(size).walls).tolist():
        _draw_stones(large, areas[cell], rng)
    return pygame.transform.smoothscale(large, CANVAS)


def _draw_stones(large: pygame.Surface, area: pygame.Rect, rng: np.random.Generator) -> None:
    """Two courses of two stones each, jointed unevenly."""
    large.fill(pygame.Color(STONE).lerp("black", 0.65), area)
    height = area.height // 2
    for top, (least, most) in ((area.top, (0.3, 0.45)), (area.top + height, (0.55, 0.7))):
        joint = round(area.width * rng.uniform(least, most))
        for left, width in ((area.left, joint), (area.left + joint, area.width - joint)):
            shade = pygame.Color(STONE).lerp("black", rng.uniform(0, 0.22))
            slab(large, shade, pygame.Rect(left + 1, top + 5, width - 3, height - 13), height // 5)
