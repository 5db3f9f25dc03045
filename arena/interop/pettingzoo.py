"""`pettingzoo_env`, apart from its class so that naming it does not need PettingZoo."""

import importlib.util
from typing import TYPE_CHECKING, Any

from arena.errors import InputError
from arena.interop.stepping import load

if TYPE_CHECKING:
    from pettingzoo import AECEnv


def pettingzoo_env(
    game: str, *, render_mode: str | None = None, **options: Any
) -> "AECEnv[str, Any, Any]":
    """A game as a PettingZoo environment, whose agents are `player_0`, `player_1` and so on."""
    if importlib.util.find_spec("pettingzoo") is None:
        raise InputError(
            'pettingzoo_env needs more installed: pip install "game-ai-arena[pettingzoo]"'
        )
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from arena.interop.aec import GameAecEnv

    return OrderEnforcingWrapper(GameAecEnv(load(game, options).game, render_mode))
