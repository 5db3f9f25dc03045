"""Kaggle's simulation environments, run by an interpreter that has kaggle-environments."""

import functools
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pydantic

import arena
from arena_games.foreign.options import (
    checked_option,
    hint,
    parameter_names,
    refusal,
    refuse_unknown,
)
from arena_games.kaggle_bridge import rules
from arena_games.kaggle_bridge.client import EnvironmentFailure, Server, script, server_for

_USUAL_PLAYERS = 4
_LEAST_MOVE_TIME = 0.001  # Some give only overage time, and to arena 0 means its own default.
_TYPES: dict[str, Any] = {
    "integer": int,
    "number": pydantic.FiniteFloat,
    "boolean": bool,
    "string": str,
    "array": pydantic.Json[list[Any]] | list[Any],
    "object": pydantic.Json[dict[str, Any]] | dict[str, Any],
}


def kaggle(
    environment: str = "",
    players: int | None = None,
    python: arena.Command | None = None,
    **configuration: Any,
) -> arena.Rules:
    if not environment:
        raise arena.InputError("name a Kaggle environment, as in kaggle:hungry_geese")
    owner, server = f"kaggle:{environment}", server_for(python)
    found = _describe(server, environment)
    schemas = found["configuration"]
    refuse_unknown(owner, configuration, [*schemas, *parameter_names(kaggle)])
    players = _seats(owner, players, found["players"])
    typed = {key: _typed(owner, key, value, schemas[key]) for key, value in configuration.items()}
    setup = {"name": environment, "players": players, "configuration": typed}
    try:
        tried = server.ask("try_out", **setup)
    except EnvironmentFailure as error:
        raise refusal(owner, configuration, error) from error

    # Not the command as typed, which may find another interpreter from a bot's folder.
    def runner(*entrant: str) -> list[str]:
        return [server.executable, *script("runner"), environment, *entrant]

    return arena.Rules(
        players=players,
        json=True,
        simultaneous=True,
        chance=True,
        copyable=False,
        batch_size=1,  # Some environments keep their game in global variables.
        max_steps=players * tried["steps"] + 1,
        start=functools.partial(rules.start, server, setup),
        step=rules.step,
        observe=rules.observe,
        eliminate=rules.eliminate,
        fouls=rules.fouls,
        stats=functools.partial(rules.stats, tried["varying"]),
        text=rules.text,
        html=rules.html,
        files=list(map(Path, found["files"])),
        launch=lambda file, function: runner("file", str(file.absolute()), function or ""),
        agents={name: runner("built-in", name) for name in found["agents"]},
        move_time=max(tried["move_time"], _LEAST_MOVE_TIME),
        time_bank=tried["time_bank"],
    )


def _describe(server: Server, name: str) -> dict[str, Any]:
    try:
        found = server.ask("describe", name=name)
    except EnvironmentFailure as error:
        problem = f"kaggle:{name} does not load under {server.executable}: {error}"
        raise arena.InputError(problem) from error
    if "known" in found:
        raise arena.InputError(f"unknown Kaggle environment '{name}'; {hint(name, found['known'])}")
    return found


def _seats(owner: str, wanted: int | None, allowed: Sequence[int]) -> int:
    if wanted is None:
        fewest = min((count for count in allowed if count > 1), default=1)
        return _USUAL_PLAYERS if _USUAL_PLAYERS in allowed else fewest
    if wanted not in allowed:
        counts = " or ".join(", ".join(map(str, sorted(allowed))).rsplit(", ", 1))
        raise arena.InputError(f"{owner} is for {counts} players, not {wanted}")
    return wanted


def _typed(owner: str, key: str, value: Any, schema: Mapping[str, Any]) -> Any:
    """Only the type is read here. The environment checks the rest of its schema."""
    named = schema.get("type", list(_TYPES))
    kinds = [kind for name, kind in _TYPES.items() if name in named]
    read = checked_option(owner, key, value, functools.reduce(operator.or_, kinds or [Any]))
    return int(read) if isinstance(read, float) and read.is_integer() else read
