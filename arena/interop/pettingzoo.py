"""PettingZoo environments, apart from their classes so that naming them needs no PettingZoo."""

import importlib.util
from typing import TYPE_CHECKING, Any

from arena.errors import InputError
from arena.interop.stepping import load

if TYPE_CHECKING:
    from pettingzoo import AECEnv, ParallelEnv


def pettingzoo_env(
    game: str, *, render_mode: str | None = None, **options: Any
) -> "AECEnv[str, Any, Any]":
    """A game as a PettingZoo environment, whose agents are `player_0`, `player_1` and so on."""
    _require_pettingzoo("pettingzoo_env")
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from arena.interop.aec import GameAecEnv

    return OrderEnforcingWrapper(GameAecEnv(load(game, options).game, render_mode))


def pettingzoo_parallel_env(
    game: str, *, render_mode: str | None = None, **options: Any
) -> "ParallelEnv[str, Any, Any]":
    """A game of simultaneous moves as a PettingZoo parallel environment: a step is a tick."""
    _require_pettingzoo("pettingzoo_parallel_env")
    from arena.interop.parallel import GameParallelEnv

    context = load(game, options)
    if not context.game.rules.simultaneous:
        raise InputError(f"{context.source.label} is played in turns; use arena.pettingzoo_env")
    return GameParallelEnv(context.game, render_mode)


def _require_pettingzoo(name: str) -> None:
    if importlib.util.find_spec("pettingzoo") is None:
        raise InputError(f'{name} needs more installed: pip install "game-ai-arena[pettingzoo]"')
