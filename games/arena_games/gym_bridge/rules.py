"""A Gymnasium environment as arena's rules. The state holds the running episode."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena import Array, State
from arena_games.foreign.episodes import EnvironmentPool, Episode, seed_from
from arena_games.foreign.spaces import Actions, Observations

PORTING = "see https://gymnasium.farama.org/introduction/migration_guide/"


class GymEpisode(Episode):
    def _reset(self, seed: int) -> None:
        self.environment.action_space.seed(seed)  # Some environments sample a rival's moves.
        try:
            returned = self.environment.reset(seed=seed)
        except TypeError as error:
            if "unexpected keyword argument" in str(error):
                raise _old_api("reset must take seed and options") from error
            raise
        if not (
            isinstance(returned, tuple | list) and len(returned) == 2 and _is_info(returned[1])
        ):
            raise _old_api("reset must return (observation, info)")
        self.observation = returned[0]
        self.reward, self.terminated, self.truncated = 0.0, False, False

    def _step(self, action: Any) -> None:
        outcome = self.environment.step(action)
        if len(outcome) == 4:
            raise _old_api("step must return (observation, reward, terminated, truncated, info)")
        self.observation, reward, self.terminated, self.truncated, _ = outcome
        self.reward = float(reward.item() if isinstance(reward, np.ndarray) else reward)
        if not math.isfinite(self.reward):
            raise ValueError(f"its reward is {self.reward}, which is not a finite number")


def _is_info(value: object) -> bool:
    return value is None or isinstance(value, Mapping | str)


def _old_api(difference: str) -> TypeError:
    return TypeError(f"it has the old Gym API, and in Gymnasium {difference}; {PORTING}")


@dataclass(frozen=True)
class Bridge:
    pool: EnvironmentPool
    observations: Observations
    actions: Actions

    def start(self, state: State) -> None:
        state["episode"] = GymEpisode(self.pool, seed_from(state))

    def step(self, state: State, action: Any) -> None:
        episode = state["episode"]
        episode.act(self.actions.translate(action))
        state["score"][0] += episode.reward
        if episode.terminated or episode.truncated:
            state["done"], state["truncated"] = True, not episode.terminated

    def observe(self, state: State, out: Array) -> None:
        out[:] = self.observations.translate(state["episode"].observation)
