"""The hunters are foxes in their seats' colours, and the prey are rabbits."""

import functools

import pygame
from pygame import Vector2

from arena_games.painting import LARGE, SEAT_COLOURS, blank

INK, FUR, PINK = "#1a1622", "#f6f4ee", "#f4a6b8"
OUTLINE = 7


@functools.cache
def fox(seat: int, side: int) -> pygame.Surface:
    coat, half = pygame.Color(SEAT_COLOURS[seat]), blank(pygame.Color(INK))
    for shade, corners in (
        (coat.lerp("black", 0.15), [(36, 22), (104, 66), (38, 116)]),
        (coat.lerp("black", 0.6), [(48, 46), (82, 70), (48, 96)]),
        (FUR, [(120, 100), (34, 112), (16, 146), (62, 182), (106, 214), (120, 216)]),
        (coat, [(120, 60), (84, 64), (42, 94), (22, 136), (78, 148), (106, 192), (120, 196)]),
        (coat.lerp("white", 0.25), [(120, 60), (100, 62), (120, 130)]),
    ):
        pygame.draw.polygon(half, shade, corners)
    pygame.draw.circle(half, INK, (120, 196), 16)
    _eye(half, (82, 124))
    return _finished(half, side)


@functools.cache
def rabbit(side: int) -> pygame.Surface:
    half = blank(pygame.Color(INK))
    for shade, area in (
        (FUR, (68, 18, 44, 116)),
        (PINK, (80, 36, 20, 76)),
        ("#d5d3dc", (52, 108, 136, 110)),
        (FUR, (52, 104, 136, 104)),
        ("#fbd9df", (62, 166, 28, 18)),
        ("#e8708f", (109, 168, 22, 15)),
    ):
        pygame.draw.ellipse(half, shade, area)
    _eye(half, (92, 150))
    return _finished(half, side)


def _eye(half: pygame.Surface, centre: tuple[int, int]) -> None:
    pygame.draw.circle(half, INK, centre, 12)
    pygame.draw.circle(half, "white", (centre[0] + 3, centre[1] - 4), 4)


def _finished(half: pygame.Surface, side: int) -> pygame.Surface:
    """The left half of a face, mirrored, outlined and scaled down."""
    half.fill((0, 0, 0, 0), (LARGE // 2, 0, LARGE // 2, LARGE))
    half.blit(pygame.transform.flip(half, True, False))
    shape = pygame.mask.from_surface(half).to_surface(setcolor=INK, unsetcolor=(0, 0, 0, 0))
    large = blank(pygame.Color(INK))
    for angle in range(0, 360, 20):
        large.blit(shape, Vector2(OUTLINE, 0).rotate(angle))
    large.blit(half)
    return pygame.transform.smoothscale(large, (side, side))
