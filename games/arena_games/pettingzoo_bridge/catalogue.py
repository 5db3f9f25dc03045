"""Finds an environment in PettingZoo's registry, and says what to install when it is missing."""

import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import pettingzoo
from pettingzoo.env_registry.exceptions import PettingZooRegistryError

import arena
from arena_games.foreign.modules import split_id
from arena_games.foreign.options import hint


def find_spec(typed: str) -> pettingzoo.EnvSpec:
    """`typed` is an id, or `module:id` where importing the module registers it."""
    if not typed:
        raise arena.InputError("name an environment, as in pettingzoo:classic/connect_four_v3")
    _, name = split_id("pettingzoo", typed)
    try:
        return pettingzoo.spec("aec", name)
    except PettingZooRegistryError as error:
        message = f"unknown PettingZoo environment '{name}'; {hint(name, names())}"
        raise arena.InputError(message) from error


def names() -> list[str]:
    return [each.replace("-v", "_v") for each in pettingzoo.aec_registry]


def load_constructor(owner: str, spec: pettingzoo.EnvSpec) -> Callable[..., Any]:
    """What names the options. By convention, `env(**options)` wraps a `raw_env` beside it."""
    target: Any = spec.entry_point
    try:
        creator = pkgutil.resolve_name(target) if isinstance(target, str) else target
    except ImportError as error:
        how = f'pip install "pettingzoo[{spec.namespace}]"'
        own = target.startswith("pettingzoo.")
        raise arena.InputError(f"{owner} needs more installed: {how if own else error}") from error
    return getattr(sys.modules.get(creator.__module__), "raw_env", creator)
