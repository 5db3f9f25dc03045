"""A simultaneous game as a PettingZoo parallel environment, in which a step is a tick."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium import spaces
from pettingzoo import ParallelEnv

from arena.engine.game import Game
from arena.errors import InputError
from arena.interop.aec import GameAecEnv

ByAgent = dict[str, Any]


class GameParallelEnv(ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """A seat that is not `acting` stays among the agents, since it may act or score again."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        self._turns = turns = GameAecEnv(game, render_mode)
        self.metadata = turns.metadata | {"is_parallelizable": True}
        self.render_mode = render_mode
        self.possible_agents = turns.possible_agents
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._turns.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._turns.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._turns.reset(seed)
        return self._look()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("call reset() first")
        turns, acting = self._turns, self._acting()
        for agent in acting:  # All are read first, so that a slip leaves no tick half played.
            if agent not in actions:
                raise InputError(f"step needs an action for {agent}")
            turns._games.read([actions[agent]])
        for agent in acting:
            if not turns._state["done"]:
                turns.step(actions[agent])
        observations, infos = self._look()
        # Scores change only in a tick's last turn.
        return observations, turns.rewards, turns.terminations, turns.truncations, infos

    def render(self) -> Any:
        return self._turns.render()

    def close(self) -> None:
        self._turns.close()

    def _acting(self) -> list[str]:
        state = self._turns._state
        seats = zip(self.possible_agents, state["acting"], strict=True)
        return [agent for agent, acts in seats if acts and not state["done"]]

    def _look(self) -> tuple[ByAgent, ByAgent]:
        turns, acting, everyone = self._turns, self._acting(), self.possible_agents
        self.agents = list(everyone) if acting else []
        observations = {agent: turns.view(agent, agent in acting) for agent in everyone}
        infos = {agent: turns.infos[agent] | {"acting": agent in acting} for agent in everyone}
        return observations, infos
