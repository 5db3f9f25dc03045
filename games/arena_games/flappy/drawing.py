"""The game in a window: a swallow flying between copper pipes."""

import functools
import math

import pygame

from arena import State
from arena_games.flappy import rules, scenery
from arena_games.flappy.view import ZOOM

COPPER, OUTLINE = "#d9803f", "#2a1f38"
BACK, WING, BELLY, THROAT, BEAK = "#27c1d1", "#1683a8", "#fff6e6", "#ff7a59", "#ffc94d"
PIPE_WIDTH, COLLAR_HEIGHT, SHAFT_INSET = round(rules.PIPE_WIDTH * ZOOM), 24, 4
WING_TIPS = ((52, 28), (34, 84), (62, 168), (34, 84))  # One beat, on the bird's 240-pixel sheet.
BIRD_SCALE = 0.27


def draw(state: State, surface: pygame.Surface) -> None:
    steps = int(state["steps"])
    travelled = steps * rules.PIPE_SPEED * ZOOM
    scenery.draw_behind(surface, travelled)
    for x, top in zip(state["pipe_x"], state["pipe_top"], strict=True):
        left = round(x * ZOOM - PIPE_WIDTH / 2)
        upper, lower = _pipe(hanging=True), _pipe(hanging=False)
        surface.blit(upper, (left, round(top * ZOOM) - upper.height))
        surface.blit(lower, (left, round((top + state["pipe_gap"]) * ZOOM)))
    scenery.draw_ground(surface, travelled)

    crashed = bool(state["done"] and not state["truncated"])
    beat = steps // 2 % len(WING_TIPS) if state["speed"] < 3 else 0
    bird = pygame.transform.rotozoom(_bird(beat, crashed), -3.0 * state["speed"], 0.5)
    centre = rules.BIRD_X * ZOOM, (state["y"] + rules.BIRD_HEIGHT / 2) * ZOOM
    surface.blit(bird, bird.get_rect(center=centre))


@functools.cache
def _pipe(hanging: bool) -> pygame.Surface:
    if hanging:
        return pygame.transform.flip(_pipe(hanging=False), False, True)
    pipe = pygame.Surface((PIPE_WIDTH, scenery.HORIZON), pygame.SRCALPHA)
    shaft = pipe.get_rect().inflate(-2 * SHAFT_INSET, 0)
    _cylinder(pipe, shaft, 0)
    _cylinder(pipe, pygame.Rect(shaft.x, COLLAR_HEIGHT - 2, shaft.width, 9), 0.4)
    for y in range(110, pipe.height, 110):
        _cylinder(pipe, pygame.Rect(shaft.x, y, shaft.width, 3), 0.35)
    collar = pygame.Rect(0, 0, PIPE_WIDTH, COLLAR_HEIGHT)
    _cylinder(pipe, collar, 0)
    pygame.draw.rect(pipe, OUTLINE, collar, width=2)
    for x in range(11, PIPE_WIDTH - 5, 14):
        pygame.draw.aacircle(pipe, pygame.Color(COPPER).lerp(OUTLINE, 0.6), (x, collar.centery), 2)
    return pipe


def _cylinder(surface: pygame.Surface, area: pygame.Rect, shadow: float) -> None:
    """Copper, lit from the sun's side."""
    for x in range(area.width):
        light = math.cos((x / area.width - 0.66) * 2.6)
        shade = pygame.Color(OUTLINE).lerp(COPPER, 0.45 + 0.55 * max(light, 0))
        shade = shade.lerp("#ffe6b8", 0.6 * max(light, 0) ** 24).lerp(OUTLINE, shadow)
        edge = x < 2 or x >= area.width - 2
        surface.fill(OUTLINE if edge else shade, (area.x + x, area.y, 1, area.height))


@functools.cache
def _bird(beat: int, crashed: bool) -> pygame.Surface:
    """At twice its final size, which leaves detail for turning it."""
    sheet = pygame.Surface((240, 240), pygame.SRCALPHA)
    sheet.fill(OUTLINE + "00")
    _shape(sheet, WING, [(74, 104), (14, 92), (42, 120), (16, 146), (76, 138)])
    _shape(sheet, BEAK, [(176, 102), (216, 118), (176, 132)])
    body = pygame.Rect(54, 70, 134, 102)
    pygame.draw.ellipse(sheet, OUTLINE, body.inflate(12, 12))
    front = pygame.Rect(body.centerx + 26, 122, 60, 60)
    for colour, part in ((BACK, body), (BELLY, body.move(0, 58)), (THROAT, front)):
        sheet.set_clip(part)
        pygame.draw.ellipse(sheet, colour, body)
    sheet.set_clip(None)
    _shape(sheet, WING, [(132, 116), (112, 134), (84, 126), WING_TIPS[beat], (104, 96)])
    if crashed:
        for slant in (-11, 11):
            pygame.draw.line(sheet, OUTLINE, (144, 102 - slant), (166, 102 + slant), 8)
    else:
        pygame.draw.circle(sheet, BELLY, (154, 102), 17)
        pygame.draw.circle(sheet, OUTLINE, (158, 102), 10)
    return pygame.transform.smoothscale_by(sheet, 2 * BIRD_SCALE)


def _shape(sheet: pygame.Surface, colour: str, corners: list[tuple[int, int]]) -> None:
    pygame.draw.polygon(sheet, colour, corners)
    pygame.draw.polygon(sheet, OUTLINE, corners, width=6)
