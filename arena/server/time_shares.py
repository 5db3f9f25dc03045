"""Shares the workers' time among the versions that play, so that a slow one starves nobody."""

import math
import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from arena.tournament.workers import Played, Task

BLOCK_SECONDS = 2.0  # Long enough to be worth starting the bots' processes for.
_CREDIT_SECONDS = 10.0


class TimeShares:
    """A version owes the seconds that it uses, and its debt drains at an equal share of the cores.

    Versions are named by their keys.
    """

    def __init__(self) -> None:
        self._round_seconds: dict[str, float] = {}  # Its own seconds in a round.
        self._debts: dict[str, float] = {}
        self._tasks: Counter[str] = Counter()
        self._drained = time.monotonic()

    def drain(self, workers: int, sharers: int) -> None:
        before, self._drained = self._drained, time.monotonic()
        paid = (self._drained - before) * workers / max(sharers, 2)
        self._debts = {key: debt - paid for key, debt in self._debts.items() if debt > paid}

    def is_quick(self, key: str) -> bool:
        return self._round_seconds.get(key, math.inf) < BLOCK_SECONDS

    def is_busy(self, key: str) -> bool:
        """Whether it holds a worker, and may do so for long."""
        return self._tasks[key] > 0 and not self.is_quick(key)

    def is_due(self, key: str) -> bool:
        return self._debts.get(key, 0) <= _CREDIT_SECONDS and not self.is_busy(key)

    def rounds_in_a_block(self, keys: Sequence[str]) -> int:
        pace = sum(self._round_seconds.get(key, math.inf) for key in keys)
        return max(1, int(BLOCK_SECONDS / max(pace, 1e-6)))

    def begin(self, task: Task) -> None:
        self._tasks.update(entrant.info.key for entrant in task.entrants)

    def end(self, task: Task, played: Played | None) -> None:
        """A task that failed counts as slow, so that others get their turn before a retry."""
        keys = [entrant.info.key for entrant in task.entrants]
        self._tasks -= Counter(keys)
        used = _seconds_by_member(played) if played else [2 * _CREDIT_SECONDS] * len(keys)
        for key, seconds in zip(keys, used, strict=True):
            self._round_seconds[key] = seconds / len(task.rounds)
            self._debts[key] = self._debts.get(key, 0) + seconds


def _seconds_by_member(played: Played) -> list[float]:
    """Time that no move accounts for, such as a timeout's, falls on those who forfeited."""
    games, size = played.block.games, len(played.block.group)
    seconds = games.outcomes["seconds"]
    members = (np.arange(seconds.shape[1]) + np.arange(len(games))[:, None]) % size
    thinking = np.bincount(members.ravel(), seconds.ravel(), size)
    culprits = [members[game, f.seat] for game, each in games.forfeits.items() for f in each]
    blame = np.bincount(culprits, minlength=size) if culprits else np.ones(size)
    return (thinking + max(0, played.seconds - thinking.sum()) * blame / blame.sum()).tolist()
