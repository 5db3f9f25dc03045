"""Teaches Numba what `game.step(state, action)` means.

Each game has a Numba type of its own, so the call is resolved while compiling and can be
inlined. Passing the rules as function arguments would defeat either inlining or the disk cache.
"""

from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.imputils import lower_getattr_generic
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload,
    register_model,
    typeof_impl,
    unbox,
)

from arena.engine.game import KERNEL_FUNCTIONS, Game
from arena.engine.states import state_words

_CONSTANTS = ("players", "action_count")
_games: dict[str, Game] = {}


class GameType(types.Dummy):  # type: ignore[misc]
    """Carries no data: its name, the game's code hash, says everything."""


register_model(GameType)(models.OpaqueModel)


def register_game(game: Game) -> None:
    _games.setdefault(game._code_hash, game)


def type_of_helper(function: Any) -> Any:
    return cpu_target.typing_context.resolve_value_type(function)


def _type_of_game(game: Game, _: Any) -> GameType:
    # Numba looks for this attribute first, which spares later calls its slow search.
    numba_type = vars(game)["_numba_type_"] = GameType(game._code_hash)
    return numba_type


def _unbox_game(game_type: GameType, game: Any, call: Any) -> Any:
    return NativeValue(call.context.get_dummy_value())


class _GameAttributes(AttributeTemplate):  # type: ignore[misc]
    key = GameType

    def generic_resolve(self, game_type: GameType, name: str) -> Any:
        if name in _CONSTANTS:
            return types.int64
        if name in KERNEL_FUNCTIONS:
            return type_of_helper(getattr(_games[game_type.name], name))
        return None


def _lower_attribute(context: Any, builder: Any, game_type: GameType, _: Any, name: str) -> Any:
    if name in _CONSTANTS:
        return context.get_constant(types.int64, getattr(_games[game_type.name], name))
    return context.get_dummy_value()


def _address_of(typing_context: Any, record_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(types.voidptr))

    return types.voidptr(record_type), generate


_address = intrinsic(_address_of)


def _compiled_state_words(state: Any) -> Any:
    count = state.size // 8
    return lambda state: numba.carray(_address(state), count, np.int64)


typeof_impl.register(Game)(_type_of_game)
unbox(GameType)(_unbox_game)
infer_getattr(_GameAttributes)
lower_getattr_generic(GameType)(_lower_attribute)
overload(state_words, strict=False)(_compiled_state_words)
