"""Decides whether a used environment, once reset, plays as a new one would."""

import pickle
from typing import Any

from gymnasium.envs.registration import EnvSpec

_TRIAL_STEPS = 20
# They keep their Box2D world, whose past reorders contacts too rarely for a short trial to see.
_KEEP_THEIR_WORLD = ("BipedalWalker", "CarRacing")


def resets_cleanly(spec: EnvSpec, new_environment: Any) -> bool:
    if spec.name.startswith(_KEEP_THEIR_WORLD):
        return False
    first, _, again = (_trial(new_environment, seed) for seed in (0, 1, 0))
    return first == again


def _trial(environment: Any, seed: int) -> list[bytes]:
    environment.action_space.seed(seed)
    seen = [pickle.dumps(environment.reset(seed=seed)[0])]
    for _ in range(_TRIAL_STEPS):
        *outcome, terminated, truncated, _ = environment.step(environment.action_space.sample())
        seen.append(pickle.dumps(outcome))
        if terminated or truncated:
            break
    return seen
