"""`--vary`: the options to search, and the values that each may take."""

import csv
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from arena.bots.options import literal
from arena.errors import InputError
from arena.loading.names import as_text

Setting: TypeAlias = dict[str, Any]
"""A value for each varied option. The empty one is the untuned agent."""
Vary: TypeAlias = str | Iterable[str] | Mapping[str, Any]

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.(?!\.){_NUMBER}(?::(log|linear))?")
_LOG_RATIO = 99.99  # A hundred, less rounding.
_LARGEST = 1e15


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool
    whole: bool = False

    @property
    def extremes(self) -> Sequence[Any]:
        return self.low, self.high

    def rounded(self, value: float) -> float:
        """To three or four digits, so that the winner can be read and typed."""
        if self.whole:
            return int(value)
        scale = min(value, self.high - self.low) if self.log else self.high - self.low
        value = round(value, 2 + (not self.log) - math.floor(math.log10(scale)))
        return float(min(max(value, self.low), self.high)) + 0.0

    def __str__(self) -> str:
        kind = "whole numbers" if self.whole else "numbers"
        return f"{kind} from {self.low:g} to {self.high:g}" + " on a log scale" * self.log


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    @property
    def extremes(self) -> Sequence[Any]:
        return self.values

    def __str__(self) -> str:
        return " or ".join(map(as_text, self.values))


Space: TypeAlias = dict[str, Range | Choices]


def read_space(vary: Vary) -> Space:
    """From `KEY=LOW..HIGH` and `KEY=A,B,C`, or from a dict of those, of pairs and of lists."""
    space: Space = {}
    for typed, values in vary.items() if isinstance(vary, Mapping) else _split(vary):
        if (key := typed.strip().replace("-", "_")) in space:
            raise InputError(f"--vary gives the option '{key}' twice")
        if not key.isidentifier():
            raise InputError(f"--vary: '{typed}' cannot name an option")
        space[key] = _read(key, values)
    if not space:
        raise InputError("give at least one --vary KEY=LOW..HIGH or --vary KEY=A,B,C")
    return dict(sorted(space.items()))


def extreme_settings(space: Space) -> list[Setting]:
    """A few that between them hold both ends of each range, and every choice."""
    extremes = {key: each.extremes for key, each in space.items()}
    return [
        {key: values[min(index, len(values) - 1)] for key, values in extremes.items()}
        for index in range(max(map(len, extremes.values())))
    ]


def with_whole_numbers(space: Space, keys: Collection[str]) -> Space:
    return {
        key: replace(each, low=int(each.low), high=int(each.high), whole=True)
        if key in keys and isinstance(each, Range)
        else each
        for key, each in space.items()
    }


def _split(vary: str | Iterable[str]) -> Iterable[tuple[str, str]]:
    for text in [vary] if isinstance(vary, str) else vary:
        key, equals, values = str(text).partition("=")
        if not equals:
            raise InputError(f"--vary should be like KEY=LOW..HIGH or KEY=A,B,C, not '{text}'")
        yield key, values


def _read(key: str, values: Any) -> Range | Choices:
    if isinstance(values, tuple) and len(values) == 2:
        values = "{}..{}".format(*values)
    if isinstance(values, str) and (found := _RANGE.fullmatch(values)):
        return _range(f"--vary {key}={values}", _number(found[1]), _number(found[2]), found[3])
    if isinstance(values, str):
        texts = [each.strip() for each in next(csv.reader([values], skipinitialspace=True))]
    else:
        texts = list(map(as_text, values)) if isinstance(values, Iterable) else []
    if len({*texts}) < 2 or any(map(_RANGE.fullmatch, texts)) or not all(texts):
        raise InputError(
            f"--vary {key}={values} should be a range such as 1..8, or two or more values such "
            "as a,b,c"
        )
    return Choices(tuple(map(_choice, dict.fromkeys(texts))))


def _number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _range(typed: str, low: float, high: float, scale: str | None) -> Range:
    if not low < high:
        raise InputError(f"{typed}: the lower end must come first, and differ from the higher")
    if max(-low, high) > _LARGEST:
        raise InputError(f"{typed}: the ends must lie within {_LARGEST:g} of zero")
    if scale == "log" and low <= 0:
        raise InputError(f"{typed}: a log scale must begin above zero")
    return Range(low, high, scale == "log" if scale else low > 0 and high > _LOG_RATIO * low)


def _choice(text: str) -> Any:
    """A number or a truth value is kept as one, for the JSON of the result."""
    value = literal(text)
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number else text
