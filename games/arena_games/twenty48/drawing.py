"""The board in a window: bevelled tiles that run from cool to hot as they grow."""

import functools

import pygame

from arena import State
from arena_games.painting import BACKGROUND
from arena_games.twenty48.view import SIZE

MARGIN, GAP = 16, 12
BOARD, HOLLOW = "#262e45", "#1c2236"
DARK_INK, LIGHT_INK = "#27324d", "#ffffff"
# From the 2 upwards; later tiles all take the last.
TILE_COLOURS = [
    *("#e3edf7", "#b9dcf0", "#5cc2d6", "#2fb3a0", "#4fb361", "#9cba3c", "#e0b02e", "#f08f2e"),
    *("#ee6440", "#e04468", "#c93fb0", "#9550e0", "#6660ee", "#3d7df0", "#4d5a80"),
]
PALE_TILES = 2  # These need dark ink.
OVERSAMPLING = 3  # pygame's rounded corners are jagged unless drawn large and scaled down.


def draw(state: State, surface: pygame.Surface) -> None:
    grid = state["grid"].tolist()
    board_side = SIZE[0] - 2 * MARGIN
    pitch = (board_side - GAP) // len(grid)
    corner = (SIZE[0] - pitch * len(grid) + GAP) // 2
    surface.fill(BACKGROUND)
    surface.blit(_slab(board_side, 18, BOARD, bevel=0), (MARGIN, MARGIN))
    for row, exponents in enumerate(grid):
        for col, exponent in enumerate(exponents):
            surface.blit(_tile(exponent, pitch - GAP), (corner + col * pitch, corner + row * pitch))


@functools.cache
def _tile(exponent: int, side: int) -> pygame.Surface:
    if exponent == 0:
        return _slab(side, side // 8, HOLLOW, bevel=0)
    colour, bevel = TILE_COLOURS[min(exponent, len(TILE_COLOURS)) - 1], side // 16
    tile = _slab(side, side // 8, colour, bevel).copy()
    label = str(1 << exponent)
    pygame.font.init()
    font = pygame.font.Font(None, int(side * min(0.62, 1.9 / len(label))))
    shadow = pygame.Color(colour).lerp("black", 0.25)
    for ink, drop in ((shadow, 2), (DARK_INK if exponent <= PALE_TILES else LIGHT_INK, 0)):
        digits = font.render(label, True, ink)
        inked = digits.get_bounding_rect()
        tile.blit(digits, (side // 2 - inked.centerx, (side - bevel) // 2 - inked.centery + drop))
    return tile


@functools.cache
def _slab(side: int, radius: int, colour: str, bevel: int) -> pygame.Surface:
    """A rounded square. A bevel gives it a lit upper edge and a dark lower one."""
    face = pygame.Color(colour)
    large = pygame.Surface((side * OVERSAMPLING,) * 2, pygame.SRCALPHA)
    large.fill((face.r, face.g, face.b, 0))
    layers = (
        [(face.lerp("black", 0.3), 0, 0), (face.lerp("white", 0.35), 0, bevel)] if bevel else []
    )
    for shade, top, bottom in [*layers, (face, bevel // 3, bevel)]:
        area = [OVERSAMPLING * length for length in (0, top, side, side - top - bottom)]
        pygame.draw.rect(large, shade, area, border_radius=radius * OVERSAMPLING)
    return pygame.transform.smoothscale(large, (side, side))
