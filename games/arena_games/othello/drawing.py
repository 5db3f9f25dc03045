"""The board in a window: discs on green baize, the mover's choices, and the count below."""

import itertools

import pygame

from arena import State
from arena_games.connect4.pieces import board
from arena_games.othello import view
from arena_games.painting import BACKGROUND, SEAT_COLOURS, disc, label, put

FRAME, BAIZE, HINT, SHADOW = "#155238", "#23855a", "#1a6846", "#000000"
DISCS = ("#2b2f3a", "#eef0f4")
GHOST = 130


def draw(
    state: State, surface: pygame.Surface, last: int | None = None, pointed: int | None = None
) -> None:
    size = len(state["moves"])
    layout = view.layout(size)
    pitch = layout.pitch
    surface.fill(BACKGROUND)
    surface.blit(board(layout, FRAME, BAIZE))
    for row, col in itertools.product(range(size), repeat=2):
        centre, player = pygame.Vector2(layout.centre(row, col)), view.owner(state, row, col)
        if player >= 0:
            put(surface, disc(SHADOW, pitch), (centre.x, centre.y + pitch / 24), 70)
            put(surface, disc(DISCS[player], pitch), (centre.x, centre.y - pitch / 60))
            if row * size + col == last:
                pygame.draw.aacircle(surface, SEAT_COLOURS[player], centre, pitch / 9)
        elif row * size + col == pointed:
            put(surface, disc(DISCS[state["player"]], pitch), centre, GHOST)
        elif int(state["moves"][row]) >> col & 1:
            pygame.draw.aacircle(surface, HINT, centre, pitch / 8)
    _draw_count(state, surface)


def _draw_count(state: State, surface: pygame.Surface) -> None:
    """Each disc is ringed in its seat's colour, by which the captions know it."""
    width, height = surface.get_size()
    y = height - view.BAR // 2 - 2
    for player, count in enumerate((state["black_discs"], state["white_discs"])):
        side = 2 * player - 1
        centre = width // 2 + 130 * side, y
        pygame.draw.aacircle(surface, SEAT_COLOURS[player], centre, 15)
        put(surface, disc(DISCS[player], 32), centre)
        label(surface, str(count), (centre[0] - 42 * side, y + 1), 32, DISCS[1])
    if view.must_pass(state):
        label(surface, "No move: pass", (width // 2, y + 1))
