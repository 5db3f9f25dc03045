"""What the games' drawings share. Pieces are painted large, and scaled down to smooth them."""

import functools

import pygame

BACKGROUND, LABEL = "#151a28", "#7f8bab"
SEAT_COLOURS = ("#f2555a", "#f7c548", "#4cc38a", "#52a9ff", "#b98aff")
LARGE = 240  # A piece's side while it is painted.
MIDDLE = (LARGE // 2, LARGE // 2)
OPAQUE = 255


def blank(edge: pygame.Color) -> pygame.Surface:
    """Transparent, but in the colour that scaling will blend into the edges."""
    large = pygame.Surface((LARGE, LARGE), pygame.SRCALPHA)
    large.fill((edge.r, edge.g, edge.b, 0))
    return large


@functools.cache
def disc(colour: str, side: int) -> pygame.Surface:
    """A disc with a raised rim, lit from above."""
    face = pygame.Color(colour)
    dark, light = face.lerp("black", 0.28), face.lerp("white", 0.4)
    large = blank(dark)
    rings = [(dark, 98, 0), (light, 93, -3), (face, 92, 0), (light, 66, 3), (dark, 66, -2)]
    for shade, radius, drop in [*rings, (face.lerp("black", 0.07), 63, 2)]:
        pygame.draw.circle(large, shade, (MIDDLE[0], MIDDLE[1] + drop), radius)
    return pygame.transform.smoothscale(large, (side, side))


def slab(
    surface: pygame.Surface, colour: pygame.typing.ColorLike, area: pygame.Rect, radius: int
) -> None:
    """A raised, rounded block, lit from above."""
    face = pygame.Color(colour)
    for shade, drop in ((face.lerp("black", 0.4), 8), (face.lerp("white", 0.2), -4), (face, 0)):
        pygame.draw.rect(surface, shade, area.move(0, drop), border_radius=radius)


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


def put(
    surface: pygame.Surface,
    piece: pygame.Surface,
    centre: pygame.typing.Point,
    alpha: int = OPAQUE,
) -> None:
    piece.set_alpha(alpha)
    surface.blit(piece, piece.get_rect(center=centre))


def label(
    surface: pygame.Surface,
    text: str,
    centre: pygame.typing.Point,
    height: int = 21,
    colour: str = LABEL,
) -> None:
    pygame.font.init()
    put(surface, pygame.font.Font(None, height).render(text, True, colour), centre)
