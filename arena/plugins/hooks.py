"""The hooks that a plugin may implement. None is called for each move."""

from collections.abc import Iterable
from typing import Any

import pluggy

from arena.plugins.specs import AgentSpec, CommandSpec, GameSpec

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
def arena_commands() -> Iterable[CommandSpec]:
    """The commands that this plugin adds to the command line."""
    raise NotImplementedError


@hookspec
def arena_adapt_bot(
    source: str, function: str | None, game: str, options: dict[str, Any]
) -> str | None:
    """Claim a bot file in a foreign format by returning an adapter's `"module:attribute"`.

    This is called in the referee's process, so it must read `source` and never run it. The
    adapter is called in the bot's process before each game: it takes an `arena.BotFile` and
    returns a `choose(turn)` function.
    """


@hookspec
def arena_games_finished(run: str, games: Iterable[dict[str, Any]]) -> None:
    """Called with games just stored, each a line of `arena export` without its `number`."""


@hookspec
def arena_run_finished(result: dict[str, Any]) -> None:
    """Called with a finished match or league, in the form that `--json` prints."""
