"""What each tool adds to a referee's command, and what it expects the referee to print."""

import itertools
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_NUMBERS = re.compile(r"\s*(?:[-+]?\d{1,300}(?:\.\d+)?(?:\s+|$))+", re.ASCII)
_SETTING = re.compile(r"([\w.-]+) ?= ?(\S+)")
_SETTINGS = re.compile(rf"\s*(?:{_SETTING.pattern}(?:\s+|$))+")


@dataclass(frozen=True)
class Result:
    scores: list[float]
    failures: dict[int, str]
    stats: dict[str, Any]
    seed: str | None
    """The one that the referee says it played."""


@dataclass(frozen=True)
class Protocol:
    player_words: Sequence[str]
    """Added for each player, whose number is `{0}`."""
    seed_words: Sequence[str]
    read: Callable[[str, int], Result]
    """Takes standard output and the number of players. A `ValueError` says what it printed."""
    seed_advice: str


def _read_scores(output: str, players: int) -> Result:
    lines = output.splitlines()
    runs = itertools.groupby(lines, lambda line: bool(_NUMBERS.fullmatch(line)))
    blocks = [" ".join(run).split() for is_numbers, run in runs if is_numbers]
    numbers = [number for block in blocks for number in block]
    # Stray numbers in a log are passed over only if they cannot be taken for the scores.
    whole = [block for block in blocks if len(block) >= players]
    scores = [float(number) for number in (whole[0] if len(whole) == 1 else numbers)]
    if len(scores) != players:
        hint = "; for JSON, add protocol=psyleague" * output.lstrip().startswith(("{", "[{"))
        count = f"{len(scores)} score{'s' * (len(scores) != 1)}"
        raise ValueError(f"{count} for players={players}{hint}")
    settings = dict(_SETTING.findall("\n".join(filter(_SETTINGS.fullmatch, lines))))
    failures = {seat: f"scored it {score:g}" for seat, score in enumerate(scores) if score < 0}
    return Result(scores, failures, {**_figures(settings)}, settings.get("seed"))


def _read_json(output: str, players: int) -> Result:
    try:
        game = json.loads(output)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"something other than JSON ({error})") from error
    if isinstance(game, list):
        if len(game) != 1:
            raise ValueError(f"a list of {len(game)} games; play one, as arena swaps the seats")
        game = game[0]
    if not isinstance(game, dict):
        raise ValueError("JSON that is not an object")

    def by_seat(key: str, kind: Any, wanted: str, default: object = None) -> list[Any]:
        values = game.get(key, [default] * players)
        if not (isinstance(values, list) and all(isinstance(each, kind) for each in values)):
            raise ValueError(f"no list of {wanted} as `{key}`")
        if len(values) != players:
            raise ValueError(f"`{key}` of length {len(values)} for players={players}")
        return values

    ranks = by_seat("ranks", int | float, "numbers")
    errors = by_seat("errors", int | float, "numbers", 0)
    own = list(map(_figures, by_seat("player_data", dict, "objects", {})))
    if None in map(_number, ranks):
        raise ValueError("a rank that is not a finite number")
    if not isinstance(shared := game.get("test_data", {}), dict):
        raise ValueError("no object as `test_data`")
    stats: dict[str, Any] = _figures(shared)
    for name in dict.fromkeys(itertools.chain(*own)):
        values = [each.get(name, math.nan) for each in own]
        stats[f"player_{name}" if name in shared else name] = values
    scores = [float(sum(rank < other for other in ranks)) for rank in ranks]
    failures = {seat: "reported an error" for seat, error in enumerate(errors) if error}
    seed = shared.get("seed")
    return Result(scores, failures, stats, None if seed is None else str(seed))


def _figures(values: Mapping[str, Any]) -> dict[str, float]:
    """The mean of a seed says nothing, and some referees print several kinds."""
    numbers = {name: _number(each) for name, each in values.items() if not _is_seed(name)}
    return {name: number for name, number in numbers.items() if number is not None}


def _is_seed(name: str) -> bool:
    return name.lower().endswith("seed")


def _number(value: Any) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None


PROTOCOLS = {
    "brutaltester": Protocol(
        ["-p{0}", "%P{0}%"],
        ["-d", "seed=%SEED%"],
        _read_scores,
        "put %SEED% where its command takes one, as in `-seed %SEED%`",
    ),
    "psyleague": Protocol(
        ["%P{0}%"],
        [],
        _read_json,
        'have the script use `int(os.environ["ARENA_SEED"])`, or put %SEED% in its command',
    ),
}
