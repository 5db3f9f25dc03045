"""Finds an environment in Gymnasium's registry, and says what to install when it is missing."""

import sys
from collections.abc import Callable, Container
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

import arena
from arena_games.foreign.modules import split_id
from arena_games.foreign.options import hint
from arena_games.gym_bridge.rules import PORTING

_INSTALL = {
    "box2d": 'pip install "game-ai-arena[box2d]"',
    "mujoco": 'pip install "gymnasium[mujoco]"',
}


def find_spec(typed: str) -> EnvSpec:
    """`typed` is an id, or `module:id` where importing the module registers it."""
    if not typed:
        raise arena.InputError("name a Gymnasium environment, as in gym:CartPole-v1")
    module, name = split_id("gym", typed)
    if name in gymnasium.registry:
        return gymnasium.registry[name]
    if name in _old_gyms_names():
        raise arena.InputError(f"'{name}' is registered with the old Gym, not Gymnasium; {PORTING}")
    if name.startswith("ALE/") and not module:
        raise arena.InputError(
            f"name an Atari game as in atari:Pong, or `pip install ale-py` for gym:ale_py:{name}"
        )
    specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    latest = {(spec.namespace, spec.name): spec.id for spec in specs}
    raise arena.InputError(
        f"unknown Gymnasium environment '{name}'; {hint(name, sorted(latest.values()))} "
        "(another package's is named gym:MODULE:ID)"
    )


def names() -> list[str]:
    return list(gymnasium.registry)


def _old_gyms_names() -> Container[str]:
    registry = getattr(sys.modules.get("gym.envs.registration"), "registry", ())
    return getattr(registry, "env_specs", registry)


def load_creator(spec: EnvSpec) -> Callable[..., Any]:
    target: Any = spec.entry_point
    try:
        return load_env_creator(target) if isinstance(target, str) else target
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        how = next((how for part, how in _INSTALL.items() if f".{part}." in target), error)
        raise arena.InputError(f"gym:{spec.id} needs more installed: {how}") from error
