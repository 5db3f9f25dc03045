"""Random play, remembered, from which a network can learn what a game looks like."""

import numpy as np

import arena
from arena import Array
from arena_plugins.common.training import restore_in_place
from arena_plugins.replay.memory import affordable_steps
from arena_plugins.replay.sequences import SequenceMemory, Sequences

_GAMES = 16
_STEPS_PER_UPDATE = 8
_STEPS_KEPT = 50_000
_PERSISTENCE = 0.75  # The chance of repeating an action. Fresh draws would only jitter on the spot.


class Wanderer:
    """Draws random actions, and tends to keep to them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._last: Array | None = None

    def act(self, batch: arena.Batch) -> Array:
        """For the same games each time."""
        actions = batch.random_actions()
        if self._last is not None:
            repeating = self._rng.random(len(batch)) < _PERSISTENCE
            if batch.legal.size:
                repeating &= batch.legal[np.arange(len(batch)), self._last]
            actions[repeating] = self._last[repeating]
        self._last = actions
        return actions


class RandomPlay:
    def __init__(self, training: arena.Training) -> None:
        game = training.game
        self.rng = training.rng
        self._games = training.environments(_GAMES)
        self._wanderer = Wanderer(self.rng)
        self._memory = SequenceMemory(game, affordable_steps(game, _STEPS_KEPT), len(self._games))

    def add_steps_for(self, updates: int) -> int:
        """Play enough to feed so many updates. Returns the number of steps."""
        turns = max(1, updates * _STEPS_PER_UPDATE // len(self._games))
        for _ in range(turns):
            self._memory.see(self._games.batch.observations)
            actions = self._wanderer.act(self._games.batch)
            after = self._games.step(actions)
            self._memory.add(actions, after.rewards, after)
        return turns * len(self._games)

    def frames(self, count: int) -> Array:
        return self._memory.sample(count, self.rng, gamma=1).observations

    def sequences(self, count: int, length: int, burn_in: int) -> Sequences:
        return self._memory.sample_sequences(count, self.rng, length, burn_in)

    def arrays(self) -> dict[str, Array]:
        return {f"random.{name}": array for name, array in self._memory.arrays().items()}

    def restore(self, arrays: dict[str, Array]) -> None:
        restore_in_place(self.arrays(), arrays)
        self._memory.abandon_episodes()
