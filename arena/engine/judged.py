"""Games that an outside program judges whole: it runs the entrants, and reports the result."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from arena.engine.rules import Rank, Rules, Stats


@dataclass(frozen=True, kw_only=True)
class Judgement:
    scores: Sequence[float]
    """By seat; higher is better. They are stored as they are, a failed seat's too."""
    failures: Mapping[int, str] = field(default_factory=dict)
    """Why each seat that failed did so. It counts as a forfeit."""
    stats: Stats = field(default_factory=dict)
    output: str = ""
    """What the judge printed, to be kept with the game."""
    warning: str = ""
    """For the user, who is told once however many games say it."""

    def _check(self, players: int) -> None:
        if len(self.scores) != players or not all(map(math.isfinite, self.scores)):
            raise ValueError("a score is not a finite number, one for each player")
        if not set(self.failures) <= set(range(players)):
            raise ValueError("a failure is not that of one of the game's seats")


@dataclass(frozen=True, kw_only=True)
class JudgedRules:
    """What a game plugin returns in place of `Rules`, for a game that arena does not step."""

    players: int
    judge: Callable[[int, Sequence[str]], Judgement]
    """`judge(seed, commands)` plays one game, given the program that plays each seat."""
    folder: Path = Path()
    """Where the judge runs those commands."""
    command: Sequence[str] = ()
    """The judge's own. A run cannot go on once a file that this names has changed."""
    rank: Rank | None = None

    def _as_rules(self) -> Rules:
        return Rules(
            players=self.players,
            json=True,
            _judged=self,
            start=_cannot_step,
            step=_cannot_step,
            observe=_cannot_step,
            chance=True,
            copyable=False,
            batch_size=1,
            rank=self.rank,
        )


def _cannot_step(*_: Any) -> NoReturn:
    raise TypeError("an outside program judges it whole, so arena cannot step through it")
