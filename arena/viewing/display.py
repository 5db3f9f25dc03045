"""Whether a window can be opened."""

import os
import sys

_UNSEEN_DRIVERS = ("dummy", "offscreen")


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
