"""A replay memory in preallocated arrays, which holds each observation once.

Every game in progress writes round a ring of slots of its own. A slot holds an observation and
the step taken from it, so the next observation is in the next slot. An episode's last
observation gets a slot with no step, which is what stops returns and stacks at its edges.
"""

import math
from typing import NamedTuple

import numpy as np
import psutil

import arena
from arena import Array

_SLOT_BYTES = 64  # Beside the observation and the mask, and with the tree's share.
_LEAST_SLOTS = 128  # Of a ring: more than the longest stack and return together.
_LEAST_ERROR = 1e-3
_USUAL_BYTES = 400 * 2**20  # Resuming needs as much again, and training should fit in 2 GB.


class Experience(NamedTuple):
    """Stretches of play, one a row. Observations are (frames, values), the oldest frame first."""

    slots: Array
    observations: Array
    actions: Array
    returns: Array
    """The discounted rewards of the stretch, for the player who began it."""
    next_observations: Array
    next_legal: Array
    discounts: Array
    """Of the next observation's value: 0 after a real ending, negative if it is the rival's."""
    priorities: Array


def affordable_steps(game: arena.Game, steps: int) -> int:
    """A default size for a memory: `steps`, or fewer if this game's observations are large."""
    return usual_capacity(steps, _slot_bytes(game))


def _slot_bytes(game: arena.Game) -> int:
    space = game.rules.observation
    return math.prod(space.shape) * np.dtype(space.dtype).itemsize + game.action_count + _SLOT_BYTES


class ReplayMemory:
    """About the latest `capacity` steps of `games` games played side by side."""

    def __init__(self, game: arena.Game, capacity: int, games: int, frames: int = 1) -> None:
        self._ring = max(capacity // games, _LEAST_SLOTS)
        slots = games * self._ring
        check_room(game, capacity, slots * _slot_bytes(game))
        seen, actions = game.rules.observation, game.rules.actions
        self._observations = np.zeros((slots, math.prod(seen.shape)), seen.dtype)
        self._legal = np.zeros((slots, game.action_count), np.bool_)
        self._ages = np.zeros(slots, np.int32)  # Steps since the episode began.
        action_type = actions.dtype if game.discrete else np.float32
        self._actions = np.zeros((slots, *(actions.shape or ())), action_type)
        self._rewards = np.zeros(slots, np.float32)
        self._signs = np.zeros(slots, np.int8)  # Of the next slot's value; 0 after a real ending.
        self._tree = SumTree(slots)  # A slot with no step has no weight.
        self._heads = np.arange(games) * self._ring  # Where each game's next step goes.
        self._highest_priority = np.ones(())
        self._added = np.zeros((), np.int64)
        self._frames = frames
        self._symmetries = game.rules.symmetries if game.discrete else ()

    @property
    def added(self) -> int:
        return int(self._added)

    def arrays(self) -> dict[str, Array]:
        """Its whole state. To restore it, write into these and call `abandon_episodes`."""
        return {
            "replay.observations": self._observations,
            "replay.legal": self._legal,
            "replay.ages": self._ages,
            "replay.actions": self._actions,
            "replay.rewards": self._rewards,
            "replay.signs": self._signs,
            "replay.tree": self._tree.sums,
            "replay.heads": self._heads,
            "replay.highest_priority": self._highest_priority,
            "replay.added": self._added,
        }

    def abandon_episodes(self) -> None:
        """The next steps come from new games, as they do when training resumes."""
        self._advance(np.arange(len(self._heads)), ages=0)

    def see(self, observations: Array) -> Array:
        """Note what each game shows now. Returns that, stacked on its episode's earlier frames."""
        self._observations[self._heads] = observations.reshape(len(self._heads), -1)
        return self._stacks(self._heads)

    def add(self, actions: Array, rewards: Array, after: arena.Transitions) -> None:
        """Note the step that each game took from what `see` was last given."""
        heads = self._heads.copy()
        self._actions[heads] = actions
        self._rewards[heads] = rewards
        self._signs[heads] = np.where(after.mover_changed, -1, 1) * ~after.terminated
        self._tree.set(heads, np.full(len(heads), self._highest_priority))
        self._advance(np.arange(len(heads)), ages=self._ages[heads] + 1)
        self._observations[self._heads] = after.observations.reshape(len(heads), -1)
        self._legal[self._heads] = after.legal
        if len(ended := np.flatnonzero(after.terminated | after.truncated)):
            self._advance(ended, ages=0)
        self._added += len(heads)

    def sample(
        self, count: int, rng: np.random.Generator, gamma: float, steps: int = 1
    ) -> Experience:
        """Stretches of up to `steps`, drawn by priority and seen through a random symmetry."""
        sample = self._draw(count, rng, gamma, steps)
        choice = int(rng.integers(len(self._symmetries) + 1))
        as_played = choice == len(self._symmetries)
        return sample if as_played else _transformed(sample, self._symmetries[choice])

    def prioritise(self, slots: Array, errors: Array, exponent: float) -> None:
        priorities = (np.abs(errors, dtype=np.float64) + _LEAST_ERROR) ** exponent
        self._tree.set(slots, priorities)
        self._highest_priority[()] = max(self._highest_priority.item(), priorities.max())

    def single_steps(self, slots: Array) -> Experience:
        """The step in each slot, as it was played."""
        return self._stretches(slots, 1.0, 1)[0]

    def _draw(self, count: int, rng: np.random.Generator, gamma: float, steps: int) -> Experience:
        return self._stretches(self._tree.draw(rng.random(count)), gamma, steps)[0]

    def _stretches(self, slots: Array, gamma: float, steps: int) -> tuple[Experience, Array]:
        """Those that begin at `slots`, and the slots at which they end."""
        priorities = self._tree.weights
        ends, returns, discounts = _follow(
            slots, steps, gamma, self._ring, self._rewards, self._signs, priorities
        )
        stretches = Experience(
            slots=slots,
            observations=self._stacks(slots),
            actions=self._actions[slots],
            returns=returns,
            next_observations=self._stacks(ends),
            next_legal=self._legal.take(ends, axis=0),
            discounts=discounts,
            priorities=priorities[slots],
        )
        return stretches, ends

    def _advance(self, games: Array, ages: Array | int) -> None:
        heads = self._heads[games] = shifted(self._heads[games], 1, self._ring)
        self._ages[heads] = ages
        # The oldest steps go, up to the last whose stack reaches back into this slot.
        doomed = shifted(heads[:, None], np.arange(self._frames), self._ring).ravel()
        self._tree.set(doomed, np.zeros(len(doomed)))

    def _stacks(self, slots: Array) -> Array:
        """An episode's first frame stands in for those before it."""
        if self._frames == 1:
            return self._observations.take(slots, axis=0)[:, None]
        back = np.minimum(np.arange(self._frames)[::-1], self._ages[slots, None])
        return self._observations.take(shifted(slots[:, None], -back, self._ring), axis=0)


def shifted(slots: Array, by: Array | int, ring: int) -> Array:
    """Each slot moved round its own ring."""
    return slots - slots % ring + (slots + by) % ring


@arena.kernel
def _follow(
    slots: Array,
    steps: int,
    gamma: float,
    ring: int,
    rewards: Array,
    signs: Array,
    priorities: Array,
) -> tuple[Array, Array, Array]:
    """Where each stretch ends, with its return and its discount."""
    ends = slots.copy()
    returns, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
    for row in range(len(slots)):
        for _ in range(steps):
            if priorities[ends[row]] == 0:
                break
            returns[row] += discounts[row] * rewards[ends[row]]
            discounts[row] *= gamma * signs[ends[row]]
            ends[row] = shifted(ends[row], 1, ring)
    return ends, returns, discounts


@arena.kernel
def steps_in_line(slots: Array, most: Array, way: int, ring: int, priorities: Array) -> Array:
    """How many stored steps of each slot's episode come after it (`way` is 1) or before (-1)."""
    counts = np.zeros(len(slots), np.int64)
    for row in range(len(slots)):
        slot = shifted(slots[row], way, ring)
        while counts[row] < most[row] and priorities[slot] > 0:
            counts[row] += 1
            slot = shifted(slot, way, ring)
    return counts


def _transformed(sample: Experience, symmetry: arena.Symmetry) -> Experience:
    return sample._replace(
        observations=sample.observations.take(symmetry.observation, axis=2),
        actions=symmetry.actions[sample.actions],
        next_observations=sample.next_observations.take(symmetry.observation, axis=2),
        next_legal=sample.next_legal.take(np.argsort(symmetry.actions), axis=1),
    )


class SumTree:
    """Node `i` of `sums` is the total of nodes `2i` and `2i + 1`. The second half are the items."""

    def __init__(self, items: int) -> None:
        self.sums = np.zeros(2 * items)
        self.weights = self.sums[items:]
        """For reading only: `set` keeps the totals right."""

    def set(self, items: Array, weights: Array) -> None:
        _set(self.sums, items, weights)

    def draw(self, uniforms: Array) -> Array:
        """An item for each number in [0, 1). Never one of no weight."""
        return _draw(self.sums, uniforms)


@arena.kernel
def _set(sums: Array, items: Array, weights: Array) -> None:
    for index in range(len(items)):
        node = len(sums) // 2 + items[index]
        sums[node] = weights[index]
        while node > 1:
            node //= 2
            # Adding the change instead would let rounding errors pile up.
            sums[node] = sums[2 * node] + sums[2 * node + 1]


@arena.kernel
def _draw(sums: Array, uniforms: Array) -> Array:
    first_item = len(sums) // 2
    items = np.empty(len(uniforms), np.int64)
    for index in range(len(items)):
        node, mark = 1, uniforms[index] * sums[1]
        while node < first_item:
            left = sums[2 * node]
            goes_right = (mark >= left) & (sums[2 * node + 1] > 0)
            mark -= left * goes_right
            node = 2 * node + goes_right
        items[index] = node - first_item
    return items


def usual_capacity(wanted: int, bytes_each: int) -> int:
    """A default size: `wanted`, or less if each entry is large."""
    return max(1000, min(wanted, _USUAL_BYTES // bytes_each))


def check_room(game: arena.Game, capacity: int, needed: int, option: str = "memory") -> None:
    """Refuse `option=capacity` now, since the system would only notice as it filled."""
    if needed > (free := psutil.virtual_memory().available):
        raise arena.InputError(
            f"{option}={capacity} needs {needed / 2**30:,.1f} GB for {game.name}, "
            f"but this machine has {free / 2**30:,.1f} GB free"
        )
