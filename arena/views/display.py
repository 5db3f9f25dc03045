"""Whether a window can be opened, and how fast a game is shown."""

import os
import sys

from arena.engine.game import Game
from arena.errors import InputError

_UNSEEN_DRIVERS = ("dummy", "offscreen")
SLOWEST, FASTEST = 1 / 16, 256


def has_display() -> bool:
    hints = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    if sys.platform == "linux" and not any(map(os.environ.get, hints)):
        return False  # SDL would print complaints while finding the same.
    import pygame

    started_by_caller = pygame.display.get_init()
    try:
        pygame.display.init()
        return pygame.display.get_driver() not in _UNSEEN_DRIVERS
    except pygame.error:
        return False
    finally:
        if not started_by_caller:
            pygame.display.quit()


def seconds_per_step(game: Game) -> float:
    """The pace of steps or ticks at normal speed. Several players are harder to follow."""
    rate = 6 if game.players == 1 else 3 if game.rules.simultaneous else 1.6
    return 1 / (game.rules.fps or rate)


def check_speed(speed: float) -> None:
    if not SLOWEST <= speed <= FASTEST:
        raise InputError(f"--speed should be from {SLOWEST} to {FASTEST}, not {speed:g}")
