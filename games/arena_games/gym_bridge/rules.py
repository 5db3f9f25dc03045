"""A Gymnasium environment as arena's rules. The state holds the running episode."""

from dataclasses import dataclass
from typing import Any

from arena import Array, State
from arena_games.foreign.episodes import Episode, Pool, seed_from
from arena_games.foreign.spaces import Actions, Observations


class GymEpisode(Episode):
    def _reset(self, seed: int) -> None:
        self.observation, _ = self.environment.reset(seed=seed)

    def _step(self, action: Any) -> None:
        outcome = self.environment.step(action)
        self.observation, self.reward, self.terminated, self.truncated, _ = outcome


@dataclass(frozen=True)
class Bridge:
    pool: Pool
    observations: Observations
    actions: Actions

    def start(self, state: State) -> None:
        state["episode"] = GymEpisode(self.pool, seed_from(state))

    def step(self, state: State, action: Any) -> None:
        episode = state["episode"]
        episode.act(self.actions.translate(action))
        state["score"][0] += float(episode.reward)
        if episode.terminated or episode.truncated:
            state["done"], state["truncated"] = True, not episode.terminated

    def observe(self, state: State, out: Array) -> None:
        out[:] = self.observations.translate(state["episode"].observation)
