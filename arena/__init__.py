"""Train game-playing agents, pit them against each other, and trust the table.

The names in `__all__` are the public API; every submodule is internal. Each name is imported on
first use, so that listing plugins loads neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.engine.agent import Agent, Forfeit
    from arena.engine.chance import derive_key, random_action, random_float, random_int, random_key
    from arena.engine.game import Game
    from arena.engine.kernels import kernel
    from arena.engine.rules import Array, Rules, State, Symmetry
    from arena.engine.states import States
    from arena.engine.table import Batch, start_states
    from arena.errors import ArenaError, GameFault, InputError
    from arena.plugins.hooks import hookimpl
    from arena.plugins.options import Options, TextFile
    from arena.plugins.specs import AgentSpec, GameSpec

_MODULES = {
    "engine.agent": "Agent Forfeit",
    "engine.chance": "derive_key random_action random_float random_int random_key",
    "engine.game": "Game",
    "engine.kernels": "kernel",
    "engine.rules": "Array Rules State Symmetry",
    "engine.states": "States",
    "engine.table": "Batch start_states",
    "errors": "ArenaError GameFault InputError",
    "plugins.hooks": "hookimpl",
    "plugins.options": "Options TextFile",
    "plugins.specs": "AgentSpec GameSpec",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f"arena.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
