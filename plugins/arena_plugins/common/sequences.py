"""A replay memory for recurrent networks, which hands out unbroken runs of steps."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array
from arena_plugins.common.replay import Experience, ReplayMemory, check_room, shifted, steps_in_line


class Sequences(NamedTuple):
    """A row lies within one episode. Where that runs out, its last observation fills the row."""

    observations: Array
    """(rows, places, frames, values)"""
    actions: Array
    """(rows, places, ...)"""
    states: Array
    """What the network remembered at the start of each row, when that was played."""
    steps: Experience
    """The steps to learn from, out of all the rows."""
    places: Array
    """Where each of `steps` is, counting through the rows."""
    next_places: Array
    """The same for its next observation."""


class SequenceMemory(ReplayMemory):
    """With each observation it keeps `state_size` numbers: what the network knew before it."""

    def __init__(
        self, game: arena.Game, capacity: int, games: int, frames: int = 1, state_size: int = 0
    ) -> None:
        super().__init__(game, capacity, games, frames)
        slots = len(self._ages)
        check_room(game, capacity, self._observations.nbytes + 4 * slots * state_size)
        self._states = np.zeros((slots, state_size), np.float32)

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"replay.states": self._states}

    def states(self) -> Array:
        """What each game in progress remembers."""
        return self._states_before(self._heads)

    def carry(self, states: Array) -> None:
        """Between `see` and `add`: note what each game remembers, now that it has seen that."""
        self._states[shifted(self._heads, 1, self._ring)] = states

    def sample_sequences(
        self,
        count: int,
        rng: np.random.Generator,
        length: int,
        burn_in: int,
        gamma: float = 1.0,
        steps: int = 1,
    ) -> Sequences:
        """Rows of up to `length` steps to learn from, each around a step drawn by priority.

        Up to `burn_in` steps come before those, only to refresh a state that an older network
        left. A row that begins its episode has no stale state, so all its steps are learned from.
        """
        ring, priorities = self._ring, self._tree.weights
        drawn = self._tree.draw(rng.random(count))
        most_before = burn_in + rng.integers(length, size=count)
        before = steps_in_line(drawn, most_before, -1, ring, priorities)
        starts = shifted(drawn, -before, ring)
        # A row runs on as far as the return of its last step to learn from.
        most_after = np.full(count, (burn_in + length - 1) + (steps - 1))
        sizes = 1 + steps_in_line(starts, most_after, 1, ring, priorities)
        columns = np.arange(sizes.max() + 1)
        slots = shifted(starts[:, None], np.minimum(columns, sizes[:, None]), ring)

        first = np.where(self._ages[starts] == 0, 0, np.minimum(burn_in, before))
        last = np.minimum(sizes, burn_in + length)
        learned = (first[:, None] <= columns) & (columns < last[:, None])
        places = np.flatnonzero(learned)
        experience, ends = self._stretches(slots[learned], gamma, steps)
        return Sequences(
            observations=self._stacks(slots.ravel()).reshape(*slots.shape, self._frames, -1),
            actions=self._actions[slots],
            states=self._states_before(starts),
            # A step came up by the priority of the one that its row was drawn for.
            steps=experience._replace(priorities=priorities[drawn].repeat(learned.sum(axis=1))),
            places=places,
            next_places=places + (ends - experience.slots) % ring,
        )

    def _states_before(self, slots: Array) -> Array:
        return np.where(self._ages[slots, None] > 0, self._states[slots], 0)
