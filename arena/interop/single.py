"""One game as a Gymnasium environment."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from arena.engine.rules import Array
from arena.interop import screen
from arena.interop.loading import load, open_session
from arena.interop.session import Sight
from arena.roster.roster import AgentLike

_ONLY_ROW = np.zeros(1, np.int64)


class GameEnv(gymnasium.Env[Array, Any]):
    metadata = {"render_modes": screen.RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        opponent: AgentLike | None = None,
        seat: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        setting = load(game, options)
        self.metadata = screen.describe_rendering(setting.game, render_mode)
        self.render_mode = render_mode
        self.observation_space = copy.deepcopy(setting.game.rules.observation)
        self.action_space = copy.deepcopy(setting.game.rules.actions)
        self._session = open_session(setting, 1, opponent, seat)
        self._sight: Sight | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._sight is None:
            self._session.seed(_ONLY_ROW, [self.np_random_seed if seed is None else seed])
        self._session.restart(_ONLY_ROW)
        self._sight = sight = self._session.look()
        return sight.observations[0], self._info(sight, illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._last_sight()
        illegal = bool(self._session.play([action])[0])
        self._sight = sight = self._session.look()
        ending = bool(sight.terminated[0]), bool(sight.truncated[0])
        info = self._info(sight, illegal)
        if any(ending) and (stats := self._session.game.rules.stats):
            info["stats"] = dict(stats(self._session.table.states[0]))
        return sight.observations[0], float(sight.rewards[0]), *ending, info

    def action_masks(self) -> Array:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        return self._last_sight().masks[0].copy()

    def render(self) -> Any:
        return screen.render(self._session.table, 0, self.render_mode)

    def close(self) -> None:
        self._session.close()

    def _last_sight(self) -> Sight:
        if self._sight is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._sight

    def _info(self, sight: Sight, illegal: bool) -> dict[str, Any]:
        if not self._session.game.discrete:
            return {}
        return {"action_mask": sight.masks[0].astype(np.int8), "illegal": illegal}


def gym_env(
    game: str,
    opponent: AgentLike | None = None,
    *,
    seat: int | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> gymnasium.Env[Array, Any]:
    """A game as a Gymnasium environment. With two players, `opponent` takes the other seat."""
    if render_mode == "human":
        drawn = gym_env(game, opponent, seat=seat, render_mode="rgb_array", **options)
        return gymnasium.wrappers.HumanRendering(drawn)
    given = {"game": game, "opponent": opponent, "seat": seat, "render_mode": render_mode}
    env = GameEnv(game, opponent, seat, render_mode, **options)
    env.spec = EnvSpec("arena/Game-v0", f"{__name__}:GameEnv", kwargs=given | options)
    return env
