"""Finds an environment in PettingZoo's registry, and says what to install when it is missing."""

import contextlib
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import pettingzoo
from pettingzoo.env_registry.exceptions import PettingZooRegistryError

import arena
from arena_games.foreign.modules import split_id
from arena_games.foreign.options import hint


def find_specs(typed: str) -> dict[str, pettingzoo.EnvSpec]:
    """The environment as "aec", "parallel" or both.

    `typed` is an id, or `module:id` where importing the module registers it.
    """
    if not typed:
        raise arena.InputError("name an environment, as in pettingzoo:classic/connect_four_v3")
    _, name = split_id("pettingzoo", typed)
    specs = {}
    for api in ("aec", "parallel"):
        with contextlib.suppress(PettingZooRegistryError):
            specs[api] = pettingzoo.spec(api, name)
    if not specs:
        raise arena.InputError(f"unknown PettingZoo environment '{name}'; {hint(name, names())}")
    return specs


def names() -> list[str]:
    ids = dict.fromkeys([*pettingzoo.aec_registry, *pettingzoo.parallel_registry])
    return [each.replace("-v", "_v") for each in ids]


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
