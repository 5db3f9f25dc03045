"""The actions and observations of a JSON game. Within arena an action is its JSON text."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from arena.engine.rules import Array

MAX_ACTION_BYTES = 2**18
NOT_JSON = ""


def to_text(value: Any, allow_nan: bool = True) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=allow_nan, default=_from_numpy)


def action_texts(values: Sequence[Any]) -> Array:
    return np.array(list(map(_action_text, values)), object)


def _action_text(value: Any) -> str:
    try:
        text = to_text(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return NOT_JSON
    return text if len(text) <= MAX_ACTION_BYTES else NOT_JSON


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} is not a JSON value")
