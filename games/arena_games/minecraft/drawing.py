"""The player's view in a window: the observation's rays, with textures, light and haze."""

import math

import numpy as np
import pygame

import arena
from arena import Array, State
from arena_games.minecraft import camera, rules, textures, world
from arena_games.minecraft.textures import CLOUD_CELLS, TEXELS
from arena_games.minecraft.view import SIZE

FACES, CLOUDS = textures.block_faces(), textures.clouds()
ZENITH, HORIZON, CLOUD = (58.0, 128.0, 226.0), (196.0, 222.0, 246.0), (252.0, 253.0, 255.0)
CLOUD_HEIGHT, CLOUD_DRIFT = 5.0, 0.01  # In cloud cells, and in those a step.
HAZE_PER_BLOCK = 0.014
SHADOW_WIDTH = 0.45  # Blocks of floor that darken beside anything standing.

Colour = tuple[float, float, float]


def draw(state: State, surface: pygame.Surface) -> None:
    pixels = np.empty((*SIZE, 3), np.uint8)
    _render(state, pixels)
    surface.blit(pygame.surfarray.make_surface(pixels))
    _draw_crosshair(surface)
    _draw_hotbar(surface, int(state["blocks"]))


@arena.kernel
def _render(state: State, pixels: Array) -> None:
    """Fill `pixels[col, row]`, each ray above the horizon together with its mirror image."""
    side = len(pixels)
    surfaces, depths = np.empty(side // 2, np.uint8), np.empty(side // 2)
    gaze = world.gaze(state)
    for col in range(side):
        dx, dy = camera.column_ray(gaze, col, side)
        camera.trace_column(state, dx, dy, side, surfaces, depths)
        for row in range(side):
            upper = min(row, side - 1 - row)
            surface, rise = surfaces[upper], camera.slope(row, side)
            if surface == camera.OPEN and rise > 0:
                colour = _sky(state, dx, dy, rise)
            else:
                depth = depths[upper]
                if surface == camera.OPEN or surface == camera.LEDGE:
                    drop = world.EYE_HEIGHT if surface == camera.OPEN else camera.HALF_GAP
                    depth = drop / abs(rise)
                x, y = state["x"] + dx * depth, state["y"] + dy * depth
                colour = _block(state, surface, x, y, world.EYE_HEIGHT + rise * depth)
                colour = _blend(colour, HORIZON, HAZE_PER_BLOCK * depth)
            pixels[col, row, 0], pixels[col, row, 1], pixels[col, row, 2] = colour


def _sky(state: State, dx: float, dy: float, rise: float) -> Colour:
    height = rise / camera.EDGE_SLOPE
    blue = _blend(HORIZON, ZENITH, height)
    x, y = dx * CLOUD_HEIGHT / rise + CLOUD_DRIFT * state["steps"], dy * CLOUD_HEIGHT / rise
    cloudy = CLOUDS[math.floor(x) % CLOUD_CELLS, math.floor(y) % CLOUD_CELLS]
    return _blend(blue, CLOUD, min(0.85, 2 * height) * cloudy)


def _block(state: State, surface: int, x: float, y: float, z: float) -> Colour:
    """The lit colour of a surface at a point, of which z is the height."""
    if surface == camera.OPEN:
        return _texel(textures.PAVING, x, y, _floor_light(state, x, y))
    if surface == camera.LEDGE:
        underside = z > world.EYE_HEIGHT
        return _texel(textures.SOIL if underside else textures.GRASS_TOP, x, y, 0.7)
    stone = surface == camera.STONE_X or surface == camera.STONE_Y
    across_x = surface == camera.STONE_X or surface == camera.GRASS_X
    light = (1.0 if across_x else 0.8) * min(1.0, 0.72 + 0.4 * z)
    face = textures.STONE_BRICK if stone else textures.GRASS_SIDE
    return _texel(face, y if across_x else x, -z, light)


def _floor_light(state: State, x: float, y: float) -> float:
    """Dimmer the nearer a point is to an occupied cell; only three neighbours can be near it."""
    col, row = (min(max(int(x), 1), world.SIDE - 2), min(max(int(y), 1), world.SIDE - 2))
    to_x, to_y = 0.5 - abs(x - col - 0.5), 0.5 - abs(y - row - 0.5)
    next_col, next_row = col + (1 if x - col > 0.5 else -1), row + (1 if y - row > 0.5 else -1)
    clearance = SHADOW_WIDTH
    if state["cells"][row, next_col] != world.EMPTY:
        clearance = min(clearance, to_x)
    if state["cells"][next_row, col] != world.EMPTY:
        clearance = min(clearance, to_y)
    if state["cells"][next_row, next_col] != world.EMPTY:
        clearance = min(clearance, math.sqrt(to_x * to_x + to_y * to_y))
    return 0.62 + 0.38 * clearance / SHADOW_WIDTH


def _texel(face: int, across: float, down: float, light: float) -> Colour:
    row, col = math.floor(down * TEXELS) % TEXELS, math.floor(across * TEXELS) % TEXELS
    red, green, blue = FACES[face, row, col, 0], FACES[face, row, col, 1], FACES[face, row, col, 2]
    return red * light, green * light, blue * light


def _blend(base: Colour, tint: Colour, share: float) -> Colour:
    return (
        base[0] + share * (tint[0] - base[0]),
        base[1] + share * (tint[1] - base[1]),
        base[2] + share * (tint[2] - base[2]),
    )


def _draw_crosshair(surface: pygame.Surface) -> None:
    bars = [pygame.Rect(0, 0, *size) for size in ((20, 2), (2, 20))]
    for colour, outline in (("#202020", 2), ("white", 0)):
        for bar in bars:
            bar.center = SIZE[0] // 2, SIZE[1] // 2
            surface.fill(colour, bar.inflate(outline, outline))


def _draw_hotbar(surface: pygame.Surface, blocks: int) -> None:
    """A slot for each tower, holding a grass block once that has been won."""
    slot, icon = 2 * TEXELS + 8, 2 * TEXELS
    grass = pygame.surfarray.make_surface(FACES[textures.GRASS_SIDE].swapaxes(0, 1))
    for index in range(rules.TOWERS):
        left = (SIZE[0] - rules.TOWERS * slot) // 2 + index * slot
        area = pygame.Rect(left, SIZE[1] - slot - 10, slot, slot)
        surface.fill((90, 90, 100), area, pygame.BLEND_RGB_MULT)
        pygame.draw.rect(surface, "#c8c8cc", area.inflate(2, 2), 2)
        if index < blocks:
            surface.blit(pygame.transform.scale(grass, (icon, icon)), area.inflate(-8, -8))
