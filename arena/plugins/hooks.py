"""The hooks that a plugin may implement. None is called for each move."""

from collections.abc import Iterable
from typing import Any

import pluggy

from arena.plugins.specs import AgentSpec, GameSpec

hookspec = pluggy.HookspecMarker("arena")
hookimpl = pluggy.HookimplMarker("arena")


@hookspec
def arena_games() -> Iterable[GameSpec]:
    """The games that this plugin offers."""
    raise NotImplementedError


@hookspec
def arena_agents() -> Iterable[AgentSpec]:
    """The agents that this plugin offers."""
    raise NotImplementedError


@hookspec
def arena_games_finished(run: str, games: Iterable[dict[str, Any]]) -> None:
    """Hear of games just stored, each as a line of `arena export` without its `number`."""


@hookspec
def arena_run_finished(result: dict[str, Any]) -> None:
    """Hear of a finished match or league, in the form that `--json` prints."""
