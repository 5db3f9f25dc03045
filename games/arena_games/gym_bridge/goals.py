"""Gymnasium's goal dicts, with `compute_reward` and `compute_terminated`, as an `arena.Goal`."""

import contextlib
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

import arena
from arena import Array
from arena_games.foreign.episodes import EnvironmentPool
from arena_games.foreign.spaces import entry_places
from arena_games.gym_bridge.rules import GymEpisode


def find_goal(owner: str, pool: EnvironmentPool, environment: Any) -> arena.Goal | None:
    space = environment.observation_space
    places = entry_places(space) if isinstance(space, spaces.Dict) else {}
    achieved, desired = places.get("achieved_goal"), places.get("desired_goal")
    if not (achieved and desired and _has(environment, "compute_reward")):
        return None
    if not 0 < achieved.stop - achieved.start == desired.stop - desired.start:
        return None
    reward, ends = (
        GoalMethod(owner, pool, name) for name in ("compute_reward", "compute_terminated")
    )
    return arena.Goal(achieved, desired, reward, ends if _has(environment, ends.name) else None)


def _has(environment: Any, name: str) -> bool:
    try:
        return callable(environment.get_wrapper_attr(name))
    except AttributeError:
        return False


class GoalMethod:
    """Calls one of an environment's methods on rows of flattened goals."""

    def __init__(self, owner: str, pool: EnvironmentPool, name: str) -> None:
        self._owner, self._pool, self.name = owner, pool, name
        self._takes_batches: bool | None = None

    @cached_property
    def _episode(self) -> GymEpisode:
        """Its own, as some of these methods move the environment's goal."""
        return GymEpisode(self._pool, seed=0)

    def __call__(self, achieved: Array, desired: Array) -> Array:
        environment = self._episode.environment
        method, space = environment.get_wrapper_attr(self.name), environment.observation_space
        arguments = (
            _unflatten(space["achieved_goal"], achieved),
            _unflatten(space["desired_goal"], desired),
            np.array([{} for _ in achieved]),
        )
        if self._takes_batches and len(achieved) > 1:
            return np.asarray(method(*arguments))
        try:
            singly = np.array([method(*row) for row in zip(*arguments, strict=True)]).ravel()
        except KeyError as error:
            raise arena.InputError(
                f"{self._owner} reads {error} in {self.name}, "
                "but hindsight keeps no step's info to pass to it"
            ) from error
        # Batches are much quicker, but a method that was not written for them may answer wrongly.
        if self._takes_batches is None and len(achieved) > 1:
            self._takes_batches = False
            with contextlib.suppress(Exception):
                together = np.asarray(method(*arguments))
                self._takes_batches = together.shape == singly.shape and np.allclose(
                    together, singly
                )
        return singly


def _unflatten(space: spaces.Space[Any], rows: Array) -> Any:
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return rows.astype(space.dtype).reshape(-1, *space.shape)
    return np.array([spaces.unflatten(space, row) for row in rows])
