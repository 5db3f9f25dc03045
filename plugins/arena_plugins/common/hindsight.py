"""Hindsight replay: a step is replayed as if the goal had been what its episode later achieved."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

import arena
from arena import Array
from arena_plugins.common.replay import Experience, ReplayMemory, shifted, steps_in_line
from arena_plugins.common.training import Share, unrecorded_at

Hindsight = Annotated[Share, unrecorded_at(0)]
"""The share of replayed steps that get another goal."""


def memory_with_hindsight(
    game: arena.Game, capacity: int, games: int, frames: int, share: float, scale: float
) -> ReplayMemory:
    """A plain one if `share` is 0. `scale` is what the learner multiplies rewards by."""
    if share:
        return HindsightMemory(game, capacity, games, frames, share, scale)
    return ReplayMemory(game, capacity, games, frames)


class HindsightMemory(ReplayMemory):
    def __init__(
        self, game: arena.Game, capacity: int, games: int, frames: int, share: float, scale: float
    ) -> None:
        if game.rules.goal is None:
            raise arena.InputError(
                "hindsight needs a game that states a goal: `goal` in its Rules, or in Gymnasium "
                "compute_reward, with an achieved_goal and a desired_goal of one size"
            )
        super().__init__(game, capacity, games, frames)
        self._game, self._goal = game, game.rules.goal
        self._share, self._scale = share, scale

    def _draw(self, count: int, rng: np.random.Generator, gamma: float, steps: int) -> Experience:
        sample = super()._draw(count, rng, gamma, steps)
        if len(rows := np.flatnonzero(rng.random(count) < self._share)):
            relabelled = self._relabelled(sample.slots[rows], rng, gamma)
            for column, new in zip(sample, relabelled, strict=True):
                column[rows] = new
        return sample

    def _relabelled(self, slots: Array, rng: np.random.Generator, gamma: float) -> Experience:
        """Single steps, since the actions that followed them were chosen for the real goal."""
        goal, ring = self._goal, self._ring
        steps, _ = self._stretches(slots, gamma, 1)
        later = steps_in_line(slots, np.full(len(slots), ring), 1, ring, self._tree.weights)
        future = shifted(slots, 1 + rng.integers(later + 1), ring)
        new = self._observations[future, goal.achieved]
        # A game may set its next goal in the step that reaches one, so the real one is from before.
        real = steps.observations[:, -1, goal.desired]
        achieved = steps.next_observations[:, -1, goal.achieved]

        # Only the goal's part of a reward changes, so a penalty for a crash is kept.
        gain = self._ask(goal.reward, achieved, new) - self._ask(goal.reward, achieved, real)
        steps.returns[:] += self._scale * gain
        if goal.ends:
            steps.discounts[self._ask(goal.ends, achieved, new) != 0] = 0
        for stacks in steps.observations, steps.next_observations:
            stacks[:, :, goal.desired] = new[:, None]
        return steps

    def _ask(
        self, function: Callable[[Array, Array], Array], achieved: Array, desired: Array
    ) -> Array:
        try:
            answers = np.asarray(function(achieved.copy(), desired.copy()), np.float32)
            if answers.shape != (len(achieved),):
                raise ValueError(
                    f"a function of its goal must give one number for each of {len(achieved)} "
                    f"rows, not an array of the shape {answers.shape}"
                )
            if not np.isfinite(answers).all():
                raise ValueError("a function of its goal gave a number that is not finite")
        except arena.ArenaError:
            raise
        except Exception as error:
            raise self._game.fault(error) from error
        return answers
