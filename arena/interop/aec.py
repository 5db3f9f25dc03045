"""One game as a PettingZoo environment, in which the caller holds every seat."""

import copy
import secrets
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.engine.game import Game
from arena.interop import rendering
from arena.interop.stepping import SteppedGames

_ONLY_ROW = np.zeros(1, np.int64)


class GameAecEnv(AECEnv[str, Any, Any]):  # type: ignore[misc]
    def __init__(self, game: Game, render_mode: str | None) -> None:
        metadata = rendering.describe_rendering(game, render_mode)
        self.metadata = metadata | {"name": game.name, "is_parallelizable": False}
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.observation_spaces = {name: _observation_space(game) for name in self.possible_agents}
        self.action_spaces = {
            name: copy.deepcopy(game.rules.actions) for name in self.possible_agents
        }
        self._games = SteppedGames(game, 1)
        self._games.seed(_ONLY_ROW, [secrets.randbits(62)])

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._games.seed(_ONLY_ROW, [seed])
        self._games.restart(_ONLY_ROW)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._scores = np.zeros(len(self.agents))
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._follow_state(culprit=None)

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        illegal = self._games.play([action])[0]
        before, self._scores = self._scores, np.array(self._state["score"])
        self.rewards = dict(zip(self.agents, (self._scores - before).tolist(), strict=True))
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        self._follow_state(culprit=mover if illegal else None)

    def observe(self, agent: str) -> Any:
        return self.view(agent, moves=agent == self.agent_selection)

    def view(self, agent: str, moves: bool) -> Any:
        """What `agent` sees, with its legal actions if it `moves`."""
        state, mover = self._state, self._state["player"]
        self._games.seats[0] = seat = self.possible_agents.index(agent)
        state["player"] = seat if moves else mover
        result = self._games.look()
        state["player"] = mover
        if not self._games.game.discrete:
            return result.observations[0]
        mask = (result.masks[0] & (moves and not state["done"])).astype(np.int8)
        return {"observation": result.observations[0], "action_mask": mask}

    def render(self) -> Any:
        return rendering.render(self._games.live, 0, self.render_mode)

    def close(self) -> None:
        self._games.close()

    @property
    def _state(self) -> Any:
        return self._games.live.states[0]

    def _follow_state(self, culprit: str | None) -> None:
        done, truncated = bool(self._state["done"]), bool(self._state["truncated"])
        self.terminations = dict.fromkeys(self.agents, done and not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {name: {"illegal": name == culprit} for name in self.agents}
        self.agent_selection = self.possible_agents[self._state["player"]]


def _observation_space(game: Game) -> spaces.Space[Any]:
    seen = copy.deepcopy(game.rules.observation)
    if not game.discrete:
        return seen
    mask = spaces.Box(0, 1, (game.action_count,), np.int8)
    return spaces.Dict({"observation": seen, "action_mask": mask})
