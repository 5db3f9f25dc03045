"""One game as a Gymnasium environment."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from arena.engine.rules import Array
from arena.interop import rendering
from arena.interop.stepping import StepResult, load, open_games
from arena.loading.roster import AgentLike

_ONLY_ROW = np.zeros(1, np.int64)


class GameEnv(gymnasium.Env[Array, Any]):
    metadata = {"render_modes": rendering.RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        opponent: AgentLike | None = None,
        seat: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        context = load(game, options)
        self.metadata = rendering.describe_rendering(context.game, render_mode)
        self.render_mode = render_mode
        self.observation_space = copy.deepcopy(context.game.rules.observation)
        self.action_space = copy.deepcopy(context.game.rules.actions)
        self._games = open_games(context, 1, opponent, seat)
        self._result: StepResult | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._result is None:
            self._games.seed(_ONLY_ROW, [self.np_random_seed if seed is None else seed])
        self._games.restart(_ONLY_ROW)
        self._result = result = self._games.look()
        return result.observations[0], self._info(result, illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._last_result()
        illegal = bool(self._games.play([action])[0])
        self._result = result = self._games.look()
        ending = bool(result.terminated[0]), bool(result.truncated[0])
        info = self._info(result, illegal)
        if any(ending) and self._games.game.rules.stats:
            info["stats"] = dict(self._games.game._stats(self._games.live.states[0]))
        return result.observations[0], float(result.rewards[0]), *ending, info

    def action_masks(self) -> Array:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        return self._last_result().masks[0].copy()

    def render(self) -> Any:
        return rendering.render(self._games.live, 0, self.render_mode)

    def close(self) -> None:
        self._games.close()

    def _last_result(self) -> StepResult:
        if self._result is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._result

    def _info(self, result: StepResult, illegal: bool) -> dict[str, Any]:
        if not self._games.game.discrete:
            return {}
        return {"action_mask": result.masks[0].astype(np.int8), "illegal": illegal}


def gym_env(
    game: str,
    opponent: AgentLike | None = None,
    *,
    seat: int | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> gymnasium.Env[Array, Any]:
    """A game as a Gymnasium environment. `opponent` takes every other seat."""
    if render_mode == "human":
        drawn = gym_env(game, opponent, seat=seat, render_mode="rgb_array", **options)
        return gymnasium.wrappers.HumanRendering(drawn)
    given = {"game": game, "opponent": opponent, "seat": seat, "render_mode": render_mode}
    env = GameEnv(game, opponent, seat, render_mode, **options)
    env.spec = EnvSpec("arena/Game-v0", f"{__name__}:GameEnv", kwargs=given | options)
    return env
