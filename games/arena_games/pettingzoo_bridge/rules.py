"""A PettingZoo environment as arena's rules. The state holds the running episode."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena import Array, State
from arena_games.foreign.episodes import Episode, Pool, seed_from
from arena_games.foreign.spaces import Actions, Observations

OBSERVATION, MASK = "observation", "action_mask"


class TurnsEpisode(Episode):
    def _reset(self, seed: int) -> None:
        self.environment.reset(seed=seed)
        self.scores: Counter[Any] = Counter()
        self._views: dict[Any, Any] = {}

    def _step(self, action: Any) -> None:
        environment = self.environment
        environment.step(action)
        self._views.clear()
        self.scores.update(environment.rewards)
        # A player who is out before the others must still take one last, empty turn.
        while not self.over and self._is_out(environment.agent_selection):
            environment.step(None)

    @property
    def over(self) -> bool:
        return all(map(self._is_out, self.environment.agents))

    def view(self, agent: Any) -> Any:
        """Kept until the next move, as both the mask and the observation come from it."""
        if agent not in self._views:
            self._views[agent] = self.environment.observe(agent)
        return self._views[agent]

    def _is_out(self, agent: Any) -> bool:
        return bool(self.environment.terminations[agent] or self.environment.truncations[agent])


@dataclass(frozen=True)
class Bridge:
    pool: Pool
    seats: list[Any]
    observations: Observations
    actions: Actions
    masked: bool
    """Whether an observation holds its mask. If not, a mask may be in the info."""
    paired: bool
    """Whether it holds only the mask and an `observation`, which is then all that agents see."""

    def start(self, state: State) -> None:
        state["episode"] = TurnsEpisode(self.pool, seed_from(state))
        self._follow(state)

    def step(self, state: State, action: Any) -> None:
        state["episode"].act(self.actions.translate(action))
        self._follow(state)

    def legal(self, state: State, mask: Array) -> None:
        episode, agent = state["episode"], self.seats[state["player"]]
        holder = episode.view(agent) if self.masked else episode.environment.infos.get(agent, {})
        given = holder.get(MASK)
        if given is not None and np.size(given) != len(mask):
            raise ValueError(f"its {MASK} has {np.size(given)} entries for {len(mask)} actions")
        mask[:] = True if given is None else np.ravel(given)

    def observe(self, state: State, out: Array) -> None:
        view = state["episode"].view(self.seats[state["player"]])
        out[:] = self.observations.translate(view[OBSERVATION] if self.paired else view)

    def _follow(self, state: State) -> None:
        episode = state["episode"]
        environment = episode.environment
        state["player"] = self.seats.index(environment.agent_selection)
        state["score"][:] = [episode.scores[agent] for agent in self.seats]
        state["done"] = episode.over
        state["truncated"] = episode.over and not all(environment.terminations.values())
