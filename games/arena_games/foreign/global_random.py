"""Gives each episode its own `random` and `np.random`, for environments that draw from them."""

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Returned = TypeVar("Returned")

_FIRST_CALLS, _SAMPLE = 2000, 31


class GlobalRandomUse:
    """Finds out whether an environment draws from the global generators.

    Swapping them costs more than most steps do. So until a draw is seen, it is done only for the
    first calls and a sample of the rest.
    """

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._calls = 0
        self._seen = False

    def wants_swap(self) -> bool:
        self._calls += 1
        return self._seen or self._calls <= _FIRST_CALLS or self._calls % _SAMPLE == 0

    def note_draw(self) -> None:
        if not self._seen and self._calls > _FIRST_CALLS:
            print(
                f"{self._owner} sometimes draws from the global random or np.random, so this run "
                "may not repeat. It should use the generator that reset(seed=...) seeds.",
                file=sys.stderr,
            )
        self._seen = True


class OwnGenerators:
    """The states of the global generators for one episode."""

    def __init__(self, use: GlobalRandomUse, seed: int) -> None:
        self._use, self._seed = use, seed
        self._states: tuple[Any, Any] | None = None
        self.have_drawn = False

    def call(self, function: Callable[..., Returned], *args: Any) -> Returned:
        if not self._use.wants_swap():
            return function(*args)
        callers = _get_states()
        try:
            if self._states is None:
                random.seed(self._seed)
                np.random.seed(self._seed)  # noqa: NPY002
            else:
                _set_states(self._states)
            before = self._states or _get_states()
            returned = function(*args)
            self._states = _get_states()
        finally:
            _set_states(callers)
        if not self.have_drawn and _differ(before, self._states):
            self.have_drawn = True
            self._use.note_draw()
        return returned


def _get_states() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002


def _set_states(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002


def _differ(before: tuple[Any, Any], after: tuple[Any, Any]) -> bool:
    return before[0] != after[0] or pickle.dumps(before[1]) != pickle.dumps(after[1])
