"""Reads what an agent returned as actions, and says why a value is not a legal one."""

import reprlib
from numbers import Real
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from arena.engine.agent import Forfeit
from arena.engine.game import Game
from arena.engine.json_values import MAX_ACTION_BYTES, action_texts
from arena.engine.rules import Array

NO_ACTION = -1


def read_actions(game: Game, returned: Any, count: int) -> Array:
    """`count` actions. One that is no action at all becomes -1, or NaN if continuous."""
    whole_numbers = isinstance(returned, np.ndarray) and returned.dtype.kind in "iu"
    if game.discrete and whole_numbers and returned.shape == (count,):
        return np.ascontiguousarray(returned, np.int64)
    is_sequence = isinstance(returned, list | tuple) or np.ndim(returned) > 0
    if not is_sequence or len(returned) != count:
        raise Forfeit("illegal", f"returned {quote(returned)} instead of one action for each game")
    space = game.rules.actions
    if game.rules.json:
        return action_texts(returned)
    if isinstance(space, Box):
        if not (isinstance(returned, np.ndarray) and _is_numeric(returned, (count, *space.shape))):
            returned = np.array([_read_point(value, space.shape) for value in returned])
        inside = np.clip(returned, space.low, space.high)
        return np.ascontiguousarray(np.where(np.isfinite(returned), inside, np.nan), np.float32)
    return np.array([read_index(value) for value in returned], np.int64)


def read_index(value: Any) -> int:
    if type(value) is int:  # The usual case, and the checks below are slow.
        return value if 0 <= value < 2**62 else NO_ACTION
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        return NO_ACTION
    number: Any = value
    return int(number) if 0 <= number < 2**62 and number == int(number) else NO_ACTION


def _read_point(value: Any, shape: tuple[int, ...]) -> Array:
    try:
        point = np.asarray(value).reshape(shape)
    except (ValueError, TypeError):
        return np.full(shape, np.nan)
    return point if _is_numeric(point, shape) else np.full(shape, np.nan)


def _is_numeric(array: Array, shape: tuple[int, ...]) -> bool:
    return array.dtype.kind in "iuf" and array.shape == shape


def explain_illegal(game: Game, value: Any, mask: Array) -> str:
    if game.rules.json:
        limit = MAX_ACTION_BYTES // 1024
        return f"returned {quote(value)}; an action is a JSON value of up to {limit} KB"
    if not game.discrete:
        shape = game.rules.actions.shape
        return f"returned {quote(value)}; an action is an array of finite numbers of shape {shape}"
    return f"returned {quote(value)}; the legal actions are {np.flatnonzero(mask).tolist()}"


def quote(value: Any) -> str:
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
