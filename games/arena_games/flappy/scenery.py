"""A sunset over hills, in layers that scroll at different speeds."""

import functools
import math
import random

import pygame

from arena_games.flappy.view import GROUND_Y, SIZE, ZOOM

WIDTH, HEIGHT = SIZE
HORIZON = round(GROUND_Y * ZOOM)
SKY = ("#27407f", "#5f78c4", "#e79aa4", "#ffd9a0")  # From the top down.
SUN, CLOUD, GRASS, SOIL = "#fff4d6", "#fff0ec", "#69c46a", "#4a3548"
# From far to near: colour, height, roughness, trees, and share of the pipes' speed.
RIDGES = (("#b98bb0", 150, 38, 0, 0.08), ("#7c6aa6", 95, 24, 0, 0.2), ("#3f4a80", 42, 12, 22, 0.45))
CLOUD_DRIFT = 0.04
STRIP = 2 * WIDTH  # Every layer repeats after this many pixels.


def draw_behind(surface: pygame.Surface, travelled: float) -> None:
    surface.blit(_sky())
    _scroll(surface, _clouds(), 0, travelled * CLOUD_DRIFT)
    for colour, height, roughness, trees, share in RIDGES:
        ridge = _ridge(colour, height, roughness, trees)
        _scroll(surface, ridge, HORIZON - ridge.height, travelled * share)


def draw_ground(surface: pygame.Surface, travelled: float) -> None:
    _scroll(surface, _ground(), HORIZON, travelled)


def _scroll(surface: pygame.Surface, strip: pygame.Surface, top: int, travelled: float) -> None:
    left = -(round(travelled) % STRIP)
    surface.blit(strip, (left, top))
    surface.blit(strip, (left + STRIP, top))


@functools.cache
def _sky() -> pygame.Surface:
    sky = pygame.Surface(SIZE)
    for y in range(HORIZON):
        band, blend = divmod(y * (len(SKY) - 1) / HORIZON, 1)
        sky.fill(pygame.Color(SKY[int(band)]).lerp(SKY[int(band) + 1], blend), (0, y, WIDTH, 1))
    for radius, alpha in ((92, 22), (68, 34), (46, 255)):
        glow = pygame.Surface(SIZE, pygame.SRCALPHA)
        pygame.draw.aacircle(glow, SUN, (WIDTH * 0.68, HORIZON - 178), radius)
        glow.set_alpha(alpha)
        sky.blit(glow)
    return sky


@functools.cache
def _clouds() -> pygame.Surface:
    large = _canvas(CLOUD, 260)
    for x, y, scale in ((50, 90, 1.0), (240, 170, 0.7), (400, 60, 0.8), (570, 210, 1.1)):
        unit = 2 * scale
        base = pygame.Rect(2 * x, 2 * y, 104 * unit, 24 * unit)
        pygame.draw.rect(large, CLOUD, base, border_radius=base.height)
        for along, radius in ((36, 22), (66, 16)):
            pygame.draw.circle(large, CLOUD, (base.x + along * unit, base.y), radius * unit)
    clouds = pygame.transform.smoothscale_by(large, 0.5)
    clouds.set_alpha(110)
    return clouds


@functools.cache
def _ridge(colour: str, height: int, roughness: int, trees: int) -> pygame.Surface:
    large = _canvas(colour, height + 2 * roughness + 40)
    chance = random.Random(height)
    waves = [(count, chance.uniform(0, math.tau)) for count in (2, 3, 7)]

    def skyline(x: int) -> float:
        swell = sum(math.sin(n * math.tau * x / large.width + phase) / n for n, phase in waves)
        return large.height - 2 * (height + 2 * roughness * swell)

    outline = [(x, skyline(x)) for x in range(0, large.width + 1, 4)]
    pygame.draw.polygon(large, colour, [*outline, large.size, (0, large.height)])
    for _ in range(trees):
        x, tall = chance.randrange(30, large.width - 30), chance.randrange(36, 64)
        for tier in (0, 0.3):
            foot, half = skyline(x) + 4 - tier * tall, tall * (0.32 - tier / 4)
            pygame.draw.polygon(
                large, colour, [(x - half, foot), (x + half, foot), (x, foot - tall)]
            )
    return pygame.transform.smoothscale_by(large, 0.5)


@functools.cache
def _ground() -> pygame.Surface:
    large, grass = _canvas(SOIL, HEIGHT - HORIZON), pygame.Color(GRASS)
    large.fill(SOIL)
    chance = random.Random(0)
    for _ in range(60):
        place = chance.randrange(large.width - 24), chance.randrange(52, large.height)
        pebble = pygame.Color(SOIL).lerp("white", 0.1)
        pygame.draw.ellipse(large, pebble, (place, (chance.randrange(10, 24), 8)))
    for shade, drop in ((pygame.Color(SOIL).lerp("black", 0.3), 22), (grass, 14)):
        for x in range(0, large.width + 1, 36):
            pygame.draw.circle(large, shade, (x, drop), 21)
    large.fill(grass.lerp("white", 0.35), (0, 0, large.width, 6))
    return pygame.transform.smoothscale_by(large, 0.5)


def _canvas(colour: str, height: int) -> pygame.Surface:
    """A transparent strip at twice its final size, since pygame's shapes have jagged edges."""
    large = pygame.Surface((2 * STRIP, 2 * height), pygame.SRCALPHA)
    large.fill(colour + "00")
    return large
