"""The board in a window, painted at twice the size and scaled down to smooth it."""

import functools
import itertools

import numpy as np
import pygame
from pygame import Vector2

from arena import State
from arena_games.painting import (
    BACKGROUND,
    LARGE,
    MIDDLE,
    SEAT_COLOURS,
    blank,
    put,
    slab,
    stroke,
)
from arena_games.snakes.rules import COL_STEP, ROW_STEP, TRAIL, UNMOVED, WALL, WRECK, ahead
from arena_games.snakes.view import CANVAS

SIDE, LEAST_MARGIN = 2 * CANVAS[0], 16
FLOORS, BORDER, BLOCK, INK = ("#1c2236", "#20273d"), "#39446a", "#5d6b99", "#0e1220"
DEAD_FADE = 0.5
HEAD = 1.6  # A head's picture, in cells: it has room for the tongue.


def draw(state: State, surface: pygame.Surface) -> None:
    grid = state["grid"]
    size = len(grid)
    scene = _ground((grid == WALL).tobytes(), size).copy()
    pitch = _pitch(size)
    bodies = [_body(state, seat) for seat in range(len(state["heads"]))]
    for seat, body in enumerate(bodies):
        _draw_body(scene, body, _skin(seat, bool(state["acting"][seat])), pitch)
    for seat, body in enumerate(bodies):
        alive, facing = bool(state["acting"][seat]), int(state["facing"][seat])
        direction = _step(facing)
        if not alive and facing != UNMOVED and grid[ahead(state, seat)] != WRECK:
            put(scene, _burst(pitch), body[0] + 0.55 * pitch * direction)
        # One that has not moved looks towards the centre.
        direction = direction or _centre(size, size // 2, size // 2) - body[0]
        angle = 90 * round(direction.angle_to((0, -1)) / 90)
        put(scene, pygame.transform.rotate(_head(seat, alive, pitch), angle), body[0])
    for row, col in np.argwhere(grid == WRECK):
        put(scene, _burst(pitch * 5 // 4), _centre(size, row, col))
    surface.blit(pygame.transform.smoothscale(scene, CANVAS))


def _pitch(size: int) -> int:
    return (SIDE - 2 * LEAST_MARGIN) // size


def _centre(size: int, row: int, col: int) -> Vector2:
    return Vector2(SIDE / 2) + _pitch(size) * Vector2(col - size // 2, row - size // 2)


def _step(direction: int) -> Vector2:
    return Vector2(COL_STEP[direction], ROW_STEP[direction])


def _skin(seat: int, alive: bool) -> pygame.Color:
    return pygame.Color(SEAT_COLOURS[seat]).lerp(FLOORS[0], 0 if alive else DEAD_FADE)


def _body(state: State, seat: int) -> list[Vector2]:
    """The centres of a snake's cells, from head to tail."""
    grid, (row, col) = state["grid"], state["heads"][seat].tolist()
    body = [_centre(len(grid), row, col)]
    while (direction := grid[row, col] % TRAIL) != UNMOVED:
        row, col = row - ROW_STEP[direction], col - COL_STEP[direction]
        body.append(_centre(len(grid), row, col))
    return body


def _draw_body(scene: pygame.Surface, body: list[Vector2], skin: pygame.Color, pitch: int) -> None:
    """A tube that is lit from above, with a row of diamonds down its back."""
    links = list(itertools.pairwise(body))
    for shade, radius, drop in (
        (pygame.Color(INK), 0.34, 0.08),
        (skin.lerp("black", 0.3), 0.33, 0.01),
        (skin, 0.27, -0.03),
    ):
        for start, end in links:
            down = Vector2(0, drop * pitch)
            stroke(scene, shade, start + down, end + down, radius * pitch)
    for start, end in links:
        for spot, reach, shade in (
            (end, 0.16, skin.lerp("black", 0.22)),
            (start.lerp(end, 0.5), 0.09, skin.lerp("white", 0.4)),
        ):
            corners = [spot + pitch * (reach * _step(way) - (0, 0.03)) for way in range(4)]
            pygame.draw.polygon(scene, shade, corners)


@functools.cache
def _head(seat: int, alive: bool, pitch: int) -> pygame.Surface:
    """Facing up."""
    skin = _skin(seat, alive)
    dark = skin.lerp("black", 0.3)
    large = blank(dark)
    if alive:
        for tip in ((120, 60), (109, 14), (131, 14)):
            stroke(large, "#ff8fa8", Vector2(120, 28), Vector2(tip), 4)
    for shade, inset in ((dark, 0), (skin, -16)):
        pygame.draw.ellipse(large, shade, pygame.Rect(56, 72, 128, 112).inflate(inset, inset))
        pygame.draw.ellipse(large, shade, pygame.Rect(74, 46, 92, 110).inflate(inset, inset))
    for side in (-1, 1):
        eye = Vector2(120 + 29 * side, 114)
        pygame.draw.circle(large, dark, (120 + 12 * side, 70), 4)
        if alive:
            pygame.draw.circle(large, dark, eye, 24)
            pygame.draw.circle(large, "white", eye, 20)
            pygame.draw.circle(large, INK, eye - (0, 6), 11)
        else:
            for arm in ((12, 12), (12, -12)):
                stroke(large, INK, eye - arm, eye + arm, 5)
    return pygame.transform.smoothscale_by(large, HEAD * pitch / LARGE)


@functools.cache
def _burst(side: int) -> pygame.Surface:
    large = blank(pygame.Color("#ff9a52"))
    for shade, scale in (("#ff9a52", 1), ("#fff3c4", 0.6)):
        spikes = [Vector2(0, 55 if tip % 2 else 112).rotate(20 * tip) for tip in range(18)]
        pygame.draw.polygon(large, shade, [scale * spike + MIDDLE for spike in spikes])
    return pygame.transform.smoothscale(large, (side, side))


@functools.lru_cache(maxsize=4)
def _ground(walls: bytes, size: int) -> pygame.Surface:
    scene, pitch = pygame.Surface((SIDE, SIDE), depth=32), _pitch(size)
    scene.fill(BACKGROUND)
    for cell, wall in enumerate(walls):
        row, col = divmod(cell, size)
        area = pygame.Rect(0, 0, pitch, pitch).move_to(center=_centre(size, row, col))
        inner = 0 < row < size - 1 and 0 < col < size - 1
        if inner:
            scene.fill(FLOORS[cell % 2], area)
        if wall:
            gap = 4 + pitch // 20
            block = area.inflate(-gap, -gap - 12).move(0, -2)
            slab(scene, BLOCK if inner else BORDER, block, pitch // 7)
    return scene
