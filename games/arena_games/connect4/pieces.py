"""Stones, marks and boards, each painted once, large, and scaled down to smooth its edges."""

import functools

import pygame

from arena_games.connect4.view import Layout
from arena_games.painting import BACKGROUND, MIDDLE, SEAT_COLOURS, blank, disc, label, slab, stroke

RACK, SOCKET, SLATE, TILE = "#2f5fd8", "#0e1220", "#262e45", "#1c2236"


def stone(player: int, side: int) -> pygame.Surface:
    return disc(SEAT_COLOURS[player], side)


@functools.cache
def mark(player: int, side: int) -> pygame.Surface:
    """A cross for the first player and a ring for the second."""
    face = pygame.Color(SEAT_COLOURS[player])
    large = blank(face)
    for shade, drop in ((face.lerp("black", 0.45), 5), (face, -2)):
        centre = pygame.Vector2(MIDDLE[0], MIDDLE[1] + drop)
        if player == 0:
            for arm in ((52, 52), (52, -52)):
                stroke(large, shade, centre - arm, centre + arm, 15)
        else:
            pygame.draw.circle(large, shade, centre, 72, width=29)
    return pygame.transform.smoothscale(large, (side, side))


@functools.cache
def board(layout: Layout, slate: str = SLATE, tile: str = TILE) -> pygame.Surface:
    """The empty board with its labels, as large as the canvas."""
    pitch, face = layout.pitch, RACK if layout.gravity else slate
    frame = pygame.Rect(layout.centre(-0.5, -0.5), (layout.cols * pitch, layout.rows * pitch))
    frame.inflate_ip(14, 14)
    large = pygame.Surface([2 * length for length in layout.canvas])
    large.fill(BACKGROUND)
    slab(large, face, pygame.Rect([2 * length for length in frame]), min(pitch, 36))
    surface = pygame.transform.smoothscale(large, layout.canvas)

    cell = _socket() if layout.gravity else _tile(tile)
    cell = pygame.transform.smoothscale(cell, (pitch, pitch))
    for row in range(layout.rows):
        for col in range(layout.cols):
            surface.blit(cell, cell.get_rect(center=layout.centre(row, col)))
        if not layout.gravity:
            label(surface, str(row + 1), (frame.left - 13, layout.centre(row, 0)[1]))
    for col, name in enumerate(layout.col_names):
        label(surface, name, (layout.centre(0, col)[0], frame.bottom + 16))
    return surface


def _socket() -> pygame.Surface:
    face = pygame.Color(RACK)
    large = blank(face)
    pygame.draw.circle(large, face.lerp("white", 0.25), (MIDDLE[0], MIDDLE[1] + 4), 103)
    pygame.draw.circle(large, face.lerp("black", 0.4), (MIDDLE[0], MIDDLE[1] - 3), 103)
    pygame.draw.circle(large, SOCKET, MIDDLE, 97)
    return large


def _tile(colour: str) -> pygame.Surface:
    large = blank(pygame.Color(colour))
    pygame.draw.rect(large, colour, large.get_rect().inflate(-18, -18), border_radius=26)
    return large
