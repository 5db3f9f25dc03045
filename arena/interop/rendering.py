"""What `render` returns."""

import copy
from typing import Any

import numpy as np

from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.errors import InputError
from arena.views.captions import position_text
from arena.views.moments import Moment

RENDER_MODES = ["rgb_array", "ansi"]
_TURNS_A_SECOND = 2


def describe_rendering(game: Game, mode: str | None) -> dict[str, Any]:
    """An environment's metadata, once its render mode is known to be valid."""
    if mode not in (None, *RENDER_MODES):
        raise InputError(f"render_mode should be one of {RENDER_MODES}, not {mode!r}")
    return {"render_modes": RENDER_MODES, "render_fps": game.rules.fps or _TURNS_A_SECOND}


def render(live: LiveGames, row: int, mode: str | None) -> Any:
    """One game as text, or as pixels of shape (height, width, 3)."""
    if mode is None:
        return None
    alone = copy.copy(live)
    alone.states = [live.states[row]] if live.game.rules.record is None else live.states[row:]
    moment = Moment(alone, labels=[], opening=0)
    if mode == "ansi":
        return position_text(moment)
    import pygame

    from arena.views.painter import Painter

    scene = Painter(live.game).scene(moment)
    return np.ascontiguousarray(pygame.surfarray.array3d(scene).swapaxes(0, 1))
