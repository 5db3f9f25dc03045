"""Teaches Numba what `game.step(state, action)` means.

Each game has a Numba type of its own, so the call is resolved while compiling and can be
inlined. Passing the rules as function arguments would defeat either inlining or the disk cache.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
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

from arena.engine.compilation.kernels import prefetch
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


def _prefetch_address(typing_context: Any, address_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, flag = context.get_value_type(types.voidptr), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, in_every_cache, of_data = flag(0), flag(3), flag(1)
        address = builder.inttoptr(args[0], pointer)
        builder.call(function, [address, for_reading, in_every_cache, of_data])

    return types.void(types.intp), generate


_prefetch = intrinsic(_prefetch_address)


def _compiled_prefetch(array: Any, index: Any) -> Any:
    return lambda array, index: _prefetch(
        np.intp(array.ctypes.data) + np.intp(index) * array.strides[0]
    )


INTRINSICS: dict[Any, Any] = {state_words: _compiled_state_words, prefetch: _compiled_prefetch}
"""Functions whose compiled form is not their Python."""

typeof_impl.register(Game)(_type_of_game)
unbox(GameType)(_unbox_game)
infer_getattr(_GameAttributes)
lower_getattr_generic(GameType)(_lower_attribute)
for _function, _compiled in INTRINSICS.items():
    overload(_function, strict=False)(_compiled)
