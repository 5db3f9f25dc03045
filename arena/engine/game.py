"""A loaded game: its rules, with the host's step limit, as agents and kernels see them."""

import math
import os
import traceback
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from arena.engine.chance import derive_key, random_key
from arena.engine.compilation.hashing import code_digest, reachable
from arena.engine.rules import NO_ARRAY, Array, Goal, Rules, State, Stats
from arena.engine.simultaneous import in_turns, unchanged
from arena.engine.states import States, blank_state, state_words
from arena.errors import GameFault, InputError, describe

KERNEL_FUNCTIONS = (
    *("start", "legal", "step", "observe"),
    *("afterstate", "evaluate", "shaping", "position_key", "resample", "_eliminate"),
)


class Game:
    """A game ready to play.

    Kernels may use `players`, `action_count` and the functions named in `KERNEL_FUNCTIONS`.
    """

    def __init__(
        self,
        rules: Rules,
        name: str = "game",
        options: Mapping[str, Any] | None = None,
        version: str = "1",
    ) -> None:
        _check_spaces(rules)
        if rules.goal:
            _check_goal(rules.goal, rules)
        self.rules = rules
        self.name = name
        self.options = dict(options or {})
        self.version = version
        self._reload: Callable[[], Game] | None = None
        """Can be pickled, to load the same game in another process."""
        self.players = rules.players
        self.group_size = 1 if rules.team else rules.players
        """How many entrants share a game."""
        self.discrete = isinstance(rules.actions, Discrete)
        self.action_count = int(rules.actions.n) if isinstance(rules.actions, Discrete) else 0
        self.compiled = rules.record is not None and os.environ.get("ARENA_COMPILE") != "0"

        plain = rules.start, rules.step, rules.eliminate or unchanged, rules.resample or unchanged
        turns = in_turns(rules) if rules.simultaneous else plain
        self.start, step, self._eliminate, self.resample = turns
        self.legal = _with_cleared_mask(rules.legal)
        self.step = _with_step_limit(step, rules.max_steps)
        self.observe = rules.observe
        self.afterstate = rules.afterstate or step
        self.evaluate = rules.evaluate
        self.shaping = rules.shaping
        self.position_key = _position_key
        self._blank = blank_state(rules)
        self._observation_type = np.dtype((rules.observation.dtype, rules.observation.shape))

    @cached_property
    def chance(self) -> bool:
        return self.rules.chance or random_key in reachable(self.rules.start, self.rules.step)

    @cached_property
    def _hides_actions(self) -> bool:
        """Whether a rival's past actions may be secret. Simultaneous ones are, but for a tick."""
        return self.players > 1 and (self.rules.resample is not None or not self.rules.copyable)

    @property
    def perfect_information(self) -> bool:
        """Whether a copy of the state is the whole position, with nothing resampled."""
        return self.rules.copyable and not (self.rules.simultaneous or self.rules.resample)

    @cached_property
    def _action_names(self) -> list[str]:
        names = self.rules.notation
        return [*names, *map(str, range(len(names), self.action_count))][: self.action_count]

    def _stats(self, state: State) -> Stats:
        stats = self.rules.stats or ()
        return stats(state) if callable(stats) else {name: float(state[name]) for name in stats}

    @cached_property
    def _code_hash(self) -> str:
        """Changes whenever code compiled for this game would."""
        functions = [getattr(self, name) for name in KERNEL_FUNCTIONS]
        return code_digest(*functions, self._blank.dtype, self.players, self.action_count)

    def blank_states(self, count: int) -> States:
        """Room for `count` states, to be filled by `states[i] = other[j]`."""
        return self._blank.take(np.zeros(count, np.int64))

    def blank_observations(self, count: int) -> Array:
        if self.rules.json:
            return np.array([{} for _ in range(count)], object)
        return np.zeros(count, self._observation_type)

    def _fouls(self, state: State) -> Mapping[int, str]:
        try:
            return self.rules.fouls(state) if self.rules.fouls and state["done"] else {}
        except Exception as error:
            raise self.fault(error) from error

    def _require_arrays(self, use: str) -> None:
        if self.rules.json:
            raise InputError(f"{use} needs observations that are arrays, which {self.name} lacks")

    def fault(self, error: Exception) -> GameFault:
        """The error to raise when this game's own code raised `error`."""
        frames = traceback.extract_tb(error.__traceback__)
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        return GameFault(f"the game '{self.name}' failed: {describe(error)}{place}")


def _check_spaces(rules: Rules) -> None:
    if {rules.actions == NO_ARRAY, rules.observation == NO_ARRAY} != {rules.json}:
        raise TypeError("give both `actions` and `observation`, or else `json=True`")
    if rules.json and rules.record is not None:
        raise TypeError("a game with `json=True` cannot be compiled, so it takes no `record`")
    if not isinstance(rules.actions, Discrete | Box):
        raise TypeError("`actions` must be a Gymnasium Discrete or Box space")
    if isinstance(rules.actions, Discrete) and rules.actions.start != 0:
        raise ValueError("discrete `actions` must start at 0")
    if not isinstance(rules.observation, Box):
        raise TypeError("`observation` must be a Gymnasium Box space")
    if rules.players < 1:
        raise ValueError("`players` must be at least 1")


def _check_goal(goal: Goal, rules: Rules) -> None:
    if rules.players > 1:
        raise ValueError("only a game for one player can have a `goal`")
    if not (isinstance(goal.achieved, slice) and isinstance(goal.desired, slice)):
        raise TypeError("a goal's `achieved` and `desired` must be slices, as in slice(0, 3)")
    places = range(math.prod(rules.observation.shape))
    achieved, desired = places[goal.achieved], places[goal.desired]
    if not 0 < len(achieved) == len(desired) or set(achieved) & set(desired):
        raise ValueError(
            "a goal's `achieved` and `desired` must be separate parts of the observation, "
            "of the same length"
        )


def _with_cleared_mask(set_legal: Callable[[State, Array], None]) -> Callable[[State, Array], None]:
    def legal(state: State, mask: Array) -> None:
        for action in range(len(mask)):
            mask[action] = False
        set_legal(state, mask)

    return legal


def _with_step_limit(
    play: Callable[[State, Any], None], max_steps: int
) -> Callable[[State, Any], None]:
    def step(state: State, action: Any) -> None:
        play(state, action)
        state["steps"] += 1
        if state["steps"] >= max_steps and not state["done"]:
            state["done"] = True
            state["truncated"] = True

    return step


def _position_key(state: State) -> int:
    """A hash of the whole state, for transposition tables."""
    words = state_words(state)
    key = 0
    for index in range(len(words)):
        # `derive_key` keeps 62 bits, so the top two enter through the index.
        key = derive_key(key ^ int(words[index]), int(words[index]) >> 62)
    return key
