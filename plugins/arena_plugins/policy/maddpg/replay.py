"""A replay memory of whole ticks."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.common.replay import check_room


class Ticks(NamedTuple):
    """Each is (ticks, seats, ...), but for `discounts` and `ended`."""

    seen: Array
    legal: Array
    acting: Array
    actions: Array
    rewards: Array
    discounts: Array
    """Of the next tick's value: 0 after a real ending."""
    ended: Array
    next_seen: Array
    next_legal: Array
    next_acting: Array


class TickMemory:
    """About the latest `capacity` steps. `like`, and all that is added, has a tick of each game."""

    def __init__(self, game: arena.Game, capacity: int, like: Ticks) -> None:
        self._games = len(like.seen)
        rows = max(capacity // game.players, self._games)
        check_room(game, capacity, rows * sum(column[:1].nbytes for column in like))
        self._ring = Ticks(*(np.zeros((rows, *each.shape[1:]), each.dtype) for each in like))
        self._added = np.zeros((), np.int64)

    @property
    def added(self) -> int:
        """Ticks."""
        return int(self._added)

    def add(self, ticks: Ticks) -> None:
        rows = (self.added + np.arange(len(ticks.seen))) % len(self._ring.seen)
        for kept, new in zip(self._ring, ticks, strict=True):
            kept[rows] = new
        self._added += len(rows)

    def sample(self, count: int, rng: np.random.Generator, steps: int) -> Ticks:
        """Each stands for up to `steps` ticks of one episode, with their discounted rewards."""
        ring, size = self._ring, len(self._ring.seen)
        last = rng.integers(max(0, self.added - size), self.added, count)
        first = Ticks(*(column.take(last % size, axis=0) for column in ring))
        rewards, discounts = first.rewards, first.discounts
        for _ in range(steps - 1):
            goes_on = ~ring.ended[last % size] & (last + self._games < self.added)
            last += goes_on * self._games
            rewards += (goes_on * discounts)[:, None] * ring.rewards[last % size]
            discounts *= np.where(goes_on, ring.discounts[last % size], 1)
        return first._replace(
            next_seen=ring.next_seen[last % size],
            next_legal=ring.next_legal[last % size],
            next_acting=ring.next_acting[last % size],
        )

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        arrays = {"added": self._added, **self._ring._asdict()}
        return {f"replay.{name}": array for name, array in arrays.items()}
