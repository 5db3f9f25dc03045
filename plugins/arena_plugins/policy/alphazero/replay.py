"""Recent positions, each with what the search and the rest of its game showed."""

import math
from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.common.replay import check_room

_LEAST_WINDOW = 4096


class Examples(NamedTuple):
    """One position a row."""

    observations: Array
    """Flattened."""
    seats: Array
    legal: Array
    policies: Array
    """Each action's share of the visits."""
    values: Array
    """The mover's."""


def _blank(game: arena.Game, count: int) -> Examples:
    space = game.rules.observation
    return Examples(
        observations=np.zeros((count, math.prod(space.shape)), space.dtype),
        seats=np.zeros(count, np.int8),
        legal=np.zeros((count, game.action_count), np.bool_),
        policies=np.zeros((count, game.action_count), np.float32),
        values=np.zeros(count, np.float32),
    )


def row_bytes(game: arena.Game) -> int:
    return sum(column.nbytes for column in _blank(game, 1))


class Replay:
    def __init__(self, game: arena.Game, capacity: int) -> None:
        check_room(game, capacity, capacity * row_bytes(game))
        self._rows = _blank(game, capacity)
        self._capacity = capacity
        self._symmetries = game.rules.symmetries
        self.added = np.zeros((), np.int64)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. To restore it, write into these."""
        named = {"added": self.added, **self._rows._asdict()}
        return {f"replay.{name}": array for name, array in named.items()}

    def add(self, examples: Examples) -> None:
        slots = (self.added + np.arange(len(examples.values))) % self._capacity
        for column, new in zip(self._rows, examples, strict=True):
            column[slots] = new
        self.added += len(slots)

    def sample(self, count: int, rng: np.random.Generator) -> Examples:
        """From the newer half of all play, which is the better, through a random symmetry."""
        added = int(self.added)
        window = min(added, self._capacity, max(added // 2, _LEAST_WINDOW))
        slots = (added - 1 - rng.integers(window, size=count)) % self._capacity
        sample = Examples(*(column[slots] for column in self._rows))
        choices = rng.integers(len(self._symmetries) + 1, size=count)
        for index, symmetry in enumerate(self._symmetries):
            rows, sources = choices == index, symmetry.actions.argsort()
            sample.observations[rows] = sample.observations[rows][:, symmetry.observation]
            sample.legal[rows] = sample.legal[rows][:, sources]
            sample.policies[rows] = sample.policies[rows][:, sources]
        return sample
