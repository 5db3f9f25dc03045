"""Arrays of states. Dicts and NumPy records are both copied by `states[i] = other[j]`."""

import copy
import hashlib
import pickle
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from arena.engine.rules import Array, Rules, State
from arena.engine.simultaneous import host_fields

States: TypeAlias = Any
"""A record array, or a `DictStates`."""

_record_types: dict[np.dtype[np.void], np.dtype[np.void]] = {}


class DictStates:
    """A list of dict states that copies on assignment, as a record array does."""

    def __init__(self, states: Iterable[State]) -> None:
        self._states = [copy.deepcopy(state) for state in states]

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[State]:
        return iter(self._states)

    def __getitem__(self, index: int) -> State:
        return self._states[index]

    def __setitem__(self, index: int, state: State) -> None:
        # In place, so that a name bound to `states[index]` sees the change, as a record's would.
        duplicate = copy.deepcopy(state)
        self._states[index].clear()
        self._states[index].update(duplicate)

    def take(self, rows: Iterable[int]) -> "DictStates":
        return DictStates(self._states[row] for row in rows)


def blank_state(rules: Rules) -> States:
    """An array of one state that holds the host's fields and the game's constants."""
    values: dict[str, Any] = {
        "player": 0,
        "done": False,
        "truncated": False,
        "score": np.zeros(rules.players),
        "steps": 0,
        "rng": 0,
        **({"seed": 0} if rules.json else {}),
        **(host_fields(rules) if rules.simultaneous else {}),
    }
    if reserved := values.keys() & {*rules.constants, *(rules.record or ())}:
        raise ValueError(f"the state field '{min(reserved)}' belongs to arena")
    values.update(rules.constants)
    if rules.record is None:
        return DictStates([values])
    fields = {name: (np.asarray(value).dtype, np.shape(value)) for name, value in values.items()}
    states = np.zeros(1, _record_type({**fields, **rules.record}))
    for name, value in values.items():
        states[name] = value
    return states


def _record_type(fields: dict[str, Any]) -> np.dtype[np.void]:
    """A record with no unnamed bytes, which copies leave undefined and `position_key` reads."""
    typed = [(name, np.dtype(kind)) for name, kind in fields.items()]
    typed.sort(key=lambda field: -field[1].alignment)
    if padding := -sum(kind.itemsize for _, kind in typed) % 8:
        typed.append(("_padding", np.dtype((np.uint8, (padding,)))))
    record = np.dtype(typed, align=True)
    # On every call of a kernel, Numba compares a type field by field unless it is the same object.
    return _record_types.setdefault(record, record)


def state_words(state: State) -> Array:
    """A state as 64-bit integers, for hashing. Compiled code reads the record in place."""
    if isinstance(state, np.void):
        return np.frombuffer(state.tobytes(), np.int64)
    return np.frombuffer(hashlib.blake2b(pickle.dumps(state), digest_size=8).digest(), np.int64)
