"""Stones, marks and boards, each painted once, large, and scaled down to smooth its edges."""

import functools

import pygame

from arena_games.connect4.view import Layout

BACKGROUND, LABEL = "#151a28", "#7f8bab"
RACK, SOCKET, SLATE, TILE = "#2f5fd8", "#0e1220", "#262e45", "#1c2236"
SEAT_COLOURS = ("#f2555a", "#f7c548")
LARGE = 240  # A piece's side while it is painted.
MIDDLE = (LARGE // 2, LARGE // 2)


@functools.cache
def stone(player: int, side: int) -> pygame.Surface:
    """A disc with a raised rim, lit from above."""
    face = pygame.Color(SEAT_COLOURS[player])
    dark, light = face.lerp("black", 0.28), face.lerp("white", 0.4)
    large = _blank(dark)
    rings = [(dark, 98, 0), (light, 93, -3), (face, 92, 0), (light, 66, 3), (dark, 66, -2)]
    for shade, radius, drop in [*rings, (face.lerp("black", 0.07), 63, 2)]:
        pygame.draw.circle(large, shade, (MIDDLE[0], MIDDLE[1] + drop), radius)
    return pygame.transform.smoothscale(large, (side, side))


@functools.cache
def mark(player: int, side: int) -> pygame.Surface:
    """A cross for the first player and a ring for the second."""
    face = pygame.Color(SEAT_COLOURS[player])
    large = _blank(face)
    for shade, drop in ((face.lerp("black", 0.45), 5), (face, -2)):
        centre = pygame.Vector2(MIDDLE[0], MIDDLE[1] + drop)
        if player == 0:
            for arm in ((52, 52), (52, -52)):
                stroke(large, shade, centre - arm, centre + arm, 15)
        else:
            pygame.draw.circle(large, shade, centre, 72, width=29)
    return pygame.transform.smoothscale(large, (side, side))


def stroke(
    surface: pygame.Surface,
    colour: pygame.typing.ColorLike,
    start: pygame.Vector2,
    end: pygame.Vector2,
    radius: float,
) -> None:
    """A thick line with round ends."""
    aside = (end - start).rotate(90).normalize() * radius
    corners = [start + aside, end + aside, end - aside, start - aside]
    pygame.draw.polygon(surface, colour, corners)
    pygame.draw.aalines(surface, colour, True, corners)
    for tip in (start, end):
        pygame.draw.aacircle(surface, colour, tip, radius)


@functools.cache
def board(layout: Layout) -> pygame.Surface:
    """The empty board with its labels, as large as the canvas."""
    pitch, face = layout.pitch, pygame.Color(RACK if layout.gravity else SLATE)
    frame = pygame.Rect(layout.centre(-0.5, -0.5), (layout.cols * pitch, layout.rows * pitch))
    frame.inflate_ip(14, 14)
    large = pygame.Surface([2 * length for length in layout.canvas])
    large.fill(BACKGROUND)
    for shade, drop in ((face.lerp("black", 0.4), 4), (face.lerp("white", 0.2), -2), (face, 0)):
        area = [2 * length for length in frame.move(0, drop)]
        pygame.draw.rect(large, shade, area, border_radius=min(pitch, 36))
    surface = pygame.transform.smoothscale(large, layout.canvas)

    cell = pygame.transform.smoothscale(_socket() if layout.gravity else _tile(), (pitch, pitch))
    for row in range(layout.rows):
        for col in range(layout.cols):
            surface.blit(cell, cell.get_rect(center=layout.centre(row, col)))
        if not layout.gravity:
            _label(surface, str(row + 1), (frame.left - 13, layout.centre(row, 0)[1]))
    for col, name in enumerate(layout.col_names):
        _label(surface, name, (layout.centre(0, col)[0], frame.bottom + 16))
    return surface


def _socket() -> pygame.Surface:
    face = pygame.Color(RACK)
    large = _blank(face)
    pygame.draw.circle(large, face.lerp("white", 0.25), (MIDDLE[0], MIDDLE[1] + 4), 103)
    pygame.draw.circle(large, face.lerp("black", 0.4), (MIDDLE[0], MIDDLE[1] - 3), 103)
    pygame.draw.circle(large, SOCKET, MIDDLE, 97)
    return large


def _tile() -> pygame.Surface:
    large = _blank(pygame.Color(TILE))
    pygame.draw.rect(large, TILE, large.get_rect().inflate(-18, -18), border_radius=26)
    return large


def _blank(edge: pygame.Color) -> pygame.Surface:
    """Transparent, but in the colour that scaling will blend into the edges."""
    large = pygame.Surface((LARGE, LARGE), pygame.SRCALPHA)
    large.fill((edge.r, edge.g, edge.b, 0))
    return large


def _label(surface: pygame.Surface, text: str, centre: tuple[float, float]) -> None:
    pygame.font.init()
    label = pygame.font.Font(None, 21).render(text, True, LABEL)
    surface.blit(label, label.get_rect(center=centre))
