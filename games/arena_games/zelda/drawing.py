"""The dungeon in a window: flagstones, brick walls and sprites, lit by the avatar's lantern."""

import functools

import numpy as np
import pygame

import arena
from arena import State
from arena_games.zelda import rules, sprites
from arena_games.zelda.grid import DOWN, LEFT, RIGHT, UP
from arena_games.zelda.view import SIZE

TILE = 16  # Pixels of art along a cell's side.
BAR = 48  # The height of the strip that shows what the avatar has won.
BACKGROUND, FLOOR, WALL_TOP, BRICK = "#16121f", "#565068", "#b09a80", "#86573f"
LANTERN_CELLS, GLOOM = 8, 0.62  # How far its light goes, and the brightness beyond.
STONE_VARIANTS = 8

AVATARS = {
    LEFT: sprites.AVATAR_RIGHT,
    RIGHT: sprites.AVATAR_RIGHT,
    DOWN: sprites.AVATAR_FRONT,
    UP: sprites.AVATAR_BACK,
}
MONSTERS = {rules.QUICK: sprites.BAT, rules.NORMAL: sprites.GHOST, rules.SLOW: sprites.SLIME}


def draw(state: State, surface: pygame.Surface) -> None:
    scene = _masonry(state["walls"].tobytes(), int(state["cols"])).copy()
    _draw_things(state, scene)
    _light(scene, _area(state, state["avatar"]).center)
    place = scene.get_rect().fit((0, 0, SIZE[0], SIZE[1] - BAR))
    shrinks = place.width < scene.get_width()
    resize = pygame.transform.smoothscale if shrinks else pygame.transform.scale
    surface.fill(BACKGROUND)
    surface.blit(resize(scene, place.size), place)
    _draw_bar(state, surface)


def _area(state: State, cell: int) -> pygame.Rect:
    row, col = divmod(int(cell), int(state["cols"]))
    return pygame.Rect(col * TILE, row * TILE, TILE, TILE)


def _draw_things(state: State, scene: pygame.Surface) -> None:
    door = sprites.DOOR_OPEN if state["has_key"] else sprites.DOOR_SHUT
    scene.blit(_sprite(door), _area(state, state["door"]))
    if not state["has_key"]:
        scene.blit(_sprite(sprites.KEY), _area(state, state["key"]))
    if state["sword_ticks"]:
        sword = _area(state, state["sword"])
        away = pygame.Vector2(sword.center) - _area(state, state["avatar"]).center
        angle = 90 * round(away.angle_to((1, 0)) / 90)
        scene.blit(pygame.transform.rotate(_sprite(sprites.SWORD_RIGHT), angle), sword)
    _draw_figure(scene, AVATARS[state["facing"]], state["facing"], _area(state, state["avatar"]))
    monsters = state["monster_kind"], state["monster_facing"], state["monster_cell"]
    for kind, facing, cell in zip(*monsters, strict=True):
        if kind != rules.DEAD:
            bob = int(state["steps"] // rules.MOVE_PERIOD[kind] % 2)
            _draw_figure(scene, MONSTERS[kind], facing, _area(state, cell).move(0, -bob))


def _draw_figure(scene: pygame.Surface, art: str, facing: int, area: pygame.Rect) -> None:
    shadow = pygame.Color(FLOOR).lerp("black", 0.4)
    pygame.draw.ellipse(scene, shadow, (area.x + 2, area.bottom - 4, TILE - 4, 4))
    scene.blit(pygame.transform.flip(_sprite(art), bool(facing == LEFT), False), area)


def _light(scene: pygame.Surface, lantern: tuple[int, int]) -> None:
    x, y = np.ogrid[: scene.get_width(), : scene.get_height()]
    distance = np.hypot(x - lantern[0], y - lantern[1]) / (LANTERN_CELLS * TILE)
    glow = np.clip(1 - distance**2, 0, 1)[..., None]
    warm, cold = np.array([1.12, 1.04, 0.94]), GLOOM * np.array([0.95, 1, 1.15])
    lit = pygame.surfarray.array3d(scene) * (cold + glow * (warm - cold))
    pygame.surfarray.blit_array(scene, np.minimum(lit, 255).astype(np.uint8))


def _draw_bar(state: State, surface: pygame.Surface) -> None:
    """The key, faint until it is held, and a sword for each kill."""
    icon, top = 2 * TILE, SIZE[1] - BAR + TILE // 2
    key = pygame.transform.scale(_sprite(sprites.KEY), (icon, icon))
    key.set_alpha(255 if state["has_key"] else 50)
    surface.blit(key, (TILE, top))
    sword = pygame.transform.rotate(_sprite(sprites.SWORD_RIGHT), 90)
    for kill in range(state["kills"]):
        left = SIZE[0] - TILE - icon - kill * TILE * 3 // 2
        surface.blit(pygame.transform.scale(sword, (icon, icon)), (left, top))


@functools.cache
def _sprite(art: str) -> pygame.Surface:
    sprite = pygame.Surface((TILE, TILE), pygame.SRCALPHA)
    for y, line in enumerate(art.split()):
        for x, letter in enumerate(line):
            sprite.set_at((x, y), sprites.PALETTE.get(letter, (0, 0, 0, 0)))
    return sprite


@functools.lru_cache(maxsize=4)
def _masonry(walls: bytes, cols: int) -> pygame.Surface:
    """The level without anything that moves."""
    scene = pygame.Surface((cols * TILE, len(walls) // cols * TILE), depth=32)
    for cell, wall in enumerate(walls):
        variant = arena.derive_key(0, cell) % STONE_VARIANTS
        corner = (cell % cols * TILE, cell // cols * TILE)
        if wall:
            shows_face = cell + cols >= len(walls) or not walls[cell + cols]
            scene.blit(_wall(variant, shows_face), corner)
        else:
            scene.blit(_stone(FLOOR, (TILE, TILE), variant), corner)
            if walls[cell - cols]:
                scene.fill((170, 170, 185), (corner, (TILE, 3)), pygame.BLEND_RGB_MULT)
    return scene


def _wall(variant: int, shows_face: bool) -> pygame.Surface:
    """A capstone, above three courses of brick unless the wall in front hides them."""
    wall = pygame.Surface((TILE, TILE))
    cap = 7 if shows_face else TILE
    wall.blit(_stone(WALL_TOP, (TILE, cap), variant))
    for course, top in enumerate(range(cap, TILE, 3)):
        for left in range(-4 * (course % 2), TILE, 8):
            wall.blit(
                _stone(BRICK, (8, 3), (variant + course + left) % STONE_VARIANTS), (left, top)
            )
    return wall


@functools.cache
def _stone(colour: str, size: tuple[int, int], variant: int) -> pygame.Surface:
    """A speckled block, lit from the top left."""
    rng = np.random.default_rng(variant)
    shade = rng.uniform(0.94, 1.06) + rng.choice([-0.07, 0, 0.06], size, p=[0.08, 0.84, 0.08])
    shade[0, :] = shade[:, 0] = shade.mean() + 0.1
    shade[-1, :] = shade[:, -1] = 0.7
    return pygame.surfarray.make_surface(shade[..., None] * pygame.Color(colour)[:3])
