"""`show --where`: which games count, going by their stats."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from arena.engine.rules import Array
from arena.errors import InputError, unknown
from arena.store.blocks import Results

_OPERATORS: dict[str, Callable[[Any, float], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_CONDITION = re.compile(
    rf"\s*([^<>=!]+?)\s*({'|'.join(_OPERATORS)})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*",
    re.IGNORECASE,
)


class _Condition(NamedTuple):
    stat: str
    sign: str
    value: float


class Where:
    """Conditions that must all hold. A game without the stat meets none."""

    def __init__(self, typed: str | Sequence[str]) -> None:
        texts = [typed] if isinstance(typed, str) else typed
        parts = [part for text in texts for part in re.split(r",|\s+and\s+", text)]
        self._conditions = list(map(_parse, parts))
        self._stats_seen: set[str] = set()

    def __str__(self) -> str:
        return " and ".join(f"{stat} {sign} {value:.15g}" for stat, sign, value in self._conditions)

    def holds(self, results: Results) -> Array:
        """For each game."""
        self._stats_seen.update(results.stats)
        kept = np.ones(len(results.endings), np.bool_)
        for stat, sign, value in self._conditions:
            values = results.stats.get(stat, np.full(len(kept), np.nan))
            if values.ndim > 1:
                raise InputError(
                    f"--where needs a figure of the whole game, and {stat} is a seat's"
                )
            kept &= np.isfinite(values) & _OPERATORS[sign](values.astype(np.float64), value)
        return kept

    def why_none(self, run: str) -> InputError:
        """To be raised if no game was kept."""
        for stat, _, _ in self._conditions:
            if stat not in self._stats_seen:
                return unknown("stat", stat, self._stats_seen, f"in the run '{run}'")
        return InputError(f"no game of the run '{run}' has {self}")


def _parse(text: str) -> _Condition:
    if (found := _CONDITION.fullmatch(text)) is None:
        raise InputError(f"--where should be like 'size<20' or 'size>=10,size<20', not '{text}'")
    return _Condition(found[1], found[2], float(found[3]))
