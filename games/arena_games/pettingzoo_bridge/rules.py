"""A PettingZoo environment as arena's rules. The state holds the running episode."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena import Array, State
from arena_games.foreign.episodes import EnvironmentPool, Episode, seed_from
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
        # Where the agents really move at once, a picture would show the first one's choice.
        if environment.metadata.get("is_parallelizable"):
            cycle_ended = self.over or environment.agent_selection == environment.agents[0]
            self._shown = len(self._history) if cycle_ended else self._shown or 0

    @property
    def over(self) -> bool:
        return all(map(self._is_out, self.environment.agents))

    @property
    def truncated(self) -> bool:
        return not all(self.environment.terminations.values())

    @property
    def infos(self) -> Any:
        return self.environment.infos

    def view(self, agent: Any) -> Any:
        """Kept until the next move, as both the mask and the observation come from it."""
        if agent not in self._views:
            self._views[agent] = self.environment.observe(agent)
        return self._views[agent]

    def _is_out(self, agent: Any) -> bool:
        return bool(self.environment.terminations[agent] or self.environment.truncations[agent])


class ParallelEpisode(Episode):
    def _reset(self, seed: int) -> None:
        views, self.infos = self.environment.reset(seed=seed)
        self.scores: Counter[Any] = Counter()
        self._views = dict(views)
        self.living = list(self.environment.agents)
        self.cut_short: set[Any] = set()

    def _step(self, action: dict[Any, Any]) -> None:
        views, rewards, terminated, truncated, self.infos = self.environment.step(dict(action))
        self._views.update(views)
        self.scores.update(rewards)
        # Some environments leave an agent that is out among their `agents`.
        out = {agent for flags in (terminated, truncated) for agent in flags if flags[agent]}
        self.living = [agent for agent in self.environment.agents if agent not in out]
        self.cut_short = {agent for agent in out if not terminated.get(agent)}

    @property
    def truncated(self) -> bool:
        return bool(self.cut_short)

    @property
    def over(self) -> bool:
        return not self.living

    def view(self, agent: Any) -> Any:
        """The last one given, for an agent that is out; None for one that has yet to join."""
        return self._views[agent] if agent in self.living else self._views.get(agent)


@dataclass(frozen=True)
class Bridge(ABC):
    pool: EnvironmentPool
    seats: list[Any]
    observations: Observations
    actions: Actions
    masked: bool
    """Whether an observation holds its mask. If not, a mask may be in the info."""
    paired: bool
    """Whether it holds only the mask and an `observation`, which is then all that agents see."""
    team: bool

    @abstractmethod
    def start(self, state: State) -> None: ...

    @abstractmethod
    def step(self, state: State, action: Any) -> None: ...

    def legal(self, state: State, mask: Array) -> None:
        episode, agent = state["episode"], self.seats[state["player"]]
        holder = episode.view(agent) if self.masked else (episode.infos or {}).get(agent)
        given = (holder or {}).get(MASK)
        if given is not None and np.size(given) != len(mask):
            raise ValueError(f"its {MASK} has {np.size(given)} entries for {len(mask)} actions")
        mask[:] = True if given is None else np.ravel(given)

    def observe(self, state: State, out: Array) -> None:
        view = state["episode"].view(self.seats[state["player"]])
        out[:] = self.observations.translate(view[OBSERVATION] if self.paired else view)

    def _copy_result(self, state: State) -> None:
        episode = state["episode"]
        scores = [episode.scores[agent] for agent in self.seats]
        state["score"][:] = np.mean(scores) if self.team else scores
        state["done"] = episode.over
        state["truncated"] = episode.over and episode.truncated


class TurnsBridge(Bridge):
    def start(self, state: State) -> None:
        state["episode"] = TurnsEpisode(self.pool, seed_from(state))
        self._follow(state)

    def step(self, state: State, action: Any) -> None:
        state["episode"].act(self.actions.translate(action))
        self._follow(state)

    def _follow(self, state: State) -> None:
        state["player"] = self.seats.index(state["episode"].environment.agent_selection)
        self._copy_result(state)


class ParallelBridge(Bridge):
    def start(self, state: State) -> None:
        state["episode"] = ParallelEpisode(self.pool, seed_from(state))
        self._follow(state)

    def step(self, state: State, action: Array) -> None:
        episode, chosen = state["episode"], dict(zip(self.seats, action, strict=True))
        episode.act({agent: self.actions.translate(chosen[agent]) for agent in episode.living})
        self._follow(state)

    def observe(self, state: State, out: Array) -> None:
        if state["episode"].view(self.seats[state["player"]]) is not None:
            super().observe(state, out)

    def _follow(self, state: State) -> None:
        # At a limit, learners bootstrap only the seats that are still `acting`.
        acting = state["episode"].living or state["episode"].cut_short
        state["acting"][:] = [agent in acting for agent in self.seats]
        self._copy_result(state)
