"""Many games as one Gymnasium vector environment, stepped in a single compiled loop."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from arena.engine.rules import Array
from arena.errors import InputError
from arena.interop import rendering
from arena.interop.stepping import StepResult, load, open_games
from arena.loading.roster import AgentLike


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """Plays the same games as a `SyncVectorEnv` of `GameEnv`s would."""

    def __init__(
        self,
        game: str,
        num_envs: int,
        opponent: AgentLike | None = None,
        seat: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        context = load(game, options)
        metadata = rendering.describe_rendering(context.game, render_mode)
        self.metadata = metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.render_mode = render_mode
        self._games = open_games(context, num_envs, opponent, seat)
        self.num_envs = num_envs
        self.single_observation_space = copy.deepcopy(context.game.rules.observation)
        self.single_action_space = copy.deepcopy(context.game.rules.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended: Array | None = None

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        everything = np.arange(self.num_envs)
        rows = everything[(options or {}).get("reset_mask", slice(None))]
        if self._ended is None:
            self._games.seed(everything, [*self._seeds(self.np_random_seed or 0).values()])
        if seed is not None:
            seeds = self._seeds(seed)
            super().reset(seed=seeds.get(0))
            seeded = [row for row in rows.tolist() if row in seeds]
            self._games.seed(np.array(seeded, np.int64), [seeds[row] for row in seeded])
        self._games.restart(rows)
        result = self._look()
        return result.observations, self._info(result, np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._ended is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        illegal = self._games.play(actions)
        if len(self._ended):
            self._games.restart(self._ended)
        result = self._look()
        info = self._info(result, illegal)
        return result.observations, result.rewards, result.terminated, result.truncated, info

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        live = self._games.live
        return tuple(rendering.render(live, row, self.render_mode) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_games"):  # Gymnasium 1.1 also closes one whose `__init__` raised.
            self._games.close()

    def _seeds(self, seed: int | Sequence[int | None]) -> dict[int, int]:
        """By row. A game whose seed is None goes on with its own series."""
        if isinstance(seed, int | np.integer):
            return dict(enumerate(range(seed, seed + self.num_envs)))
        if len(seed) != self.num_envs:
            raise InputError(f"reset takes one seed or {self.num_envs}, not {len(seed)}")
        return {row: int(each) for row, each in enumerate(seed) if each is not None}

    def _look(self) -> StepResult:
        result = self._games.look()
        self._ended = (result.terminated | result.truncated).nonzero()[0]
        return result

    def _info(self, result: StepResult, illegal: Array) -> dict[str, Any]:
        if not self._games.game.discrete:
            return {}
        # Gymnasium pairs each key with one that says which games have it.
        everywhere = np.ones(self.num_envs, np.bool_)
        info = {"action_mask": result.masks.view(np.int8), "illegal": illegal}
        return info | {"_action_mask": everywhere, "_illegal": everywhere.copy()}


def gym_vector_env(
    game: str,
    num_envs: int,
    opponent: AgentLike | None = None,
    *,
    seat: int | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> VectorEnv[Array, Array, Array]:
    """`num_envs` games that step together, each restarting on the step after it ends."""
    return GameVectorEnv(game, num_envs, opponent, seat, render_mode, **options)
