"""A replay memory in preallocated arrays."""

import math
from typing import NamedTuple

import numpy as np

import arena
from arena import Array

MAX_BYTES = 2 * 2**30


class Experience(NamedTuple):
    """Steps of play, one a row. Observations are flattened."""

    observations: Array
    actions: Array
    rewards: Array
    next_observations: Array
    next_legal: Array
    terminated: Array
    mover_changed: Array


class ReplayMemory:
    """Holds the latest `capacity` steps of a game with discrete actions."""

    def __init__(self, game: arena.Game, capacity: int) -> None:
        space = game.rules.observation
        observation = np.dtype((space.dtype, (math.prod(space.shape),)))
        mask = np.dtype((np.bool_, (game.action_count,)))
        kinds = [np.dtype(kind) for kind in (observation, "i4", "f4", observation, mask, "?", "?")]
        if capacity > (fitting := MAX_BYTES // sum(kind.itemsize for kind in kinds)):
            raise arena.InputError(
                f"memory={capacity} is past the limit of {MAX_BYTES // 2**30} GB, which holds "
                f"{fitting} steps of {game.name}"
            )
        self._steps = Experience(*(np.zeros(capacity, kind) for kind in kinds))
        self._capacity = capacity
        self._added = np.zeros((), np.int64)
        self._symmetries = game.rules.symmetries

    @property
    def added(self) -> int:
        return int(self._added)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        columns = {"added": self._added, **self._steps._asdict()}
        return {f"replay.{name}": column for name, column in columns.items()}

    def add(
        self, observations: Array, actions: Array, rewards: Array, after: arena.Transitions
    ) -> None:
        following = after.observations.reshape(observations.shape), after.legal
        new = observations, actions, rewards, *following, after.terminated, after.mover_changed
        rows = (self._added + np.arange(len(actions))) % self._capacity
        for column, values in zip(self._steps, new, strict=True):
            column[rows] = values
        self._added += len(actions)

    def sample(self, count: int, rng: np.random.Generator) -> Experience:
        """Uniformly drawn steps, seen through one of the game's symmetries or as they were."""
        rows = rng.integers(min(self.added, self._capacity), size=count)
        steps = Experience(*(column.take(rows, axis=0) for column in self._steps))
        choice = int(rng.integers(len(self._symmetries) + 1))
        if choice == len(self._symmetries):
            return steps
        symmetry = self._symmetries[choice]
        return steps._replace(
            observations=steps.observations.take(symmetry.observation, axis=1),
            actions=symmetry.actions[steps.actions],
            next_observations=steps.next_observations.take(symmetry.observation, axis=1),
            next_legal=steps.next_legal.take(np.argsort(symmetry.actions), axis=1),
        )
