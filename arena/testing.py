"""`arena check` for a plugin's own test suite."""

from collections.abc import Iterable
from typing import Any

from arena.api.checking import check
from arena.api.setting import name_of_game
from arena.checks.playthrough import Playthrough, interpreted
from arena.checks.steps import Checkup
from arena.engine.rules import State
from arena.project.config import find_project
from arena.project.games import find_game
from arena.roster.roster import AgentLike

__all__ = ["check_agent", "check_game", "state_after"]


def check_game(game: str, *, games: int | None = None, seed: int | None = None) -> None:
    """Raise `AssertionError`, with the report, unless `arena check GAME` passes."""
    __tracebackhide__ = True
    _require(check(game, games=games, seed=seed))


def check_agent(game: str, agent: AgentLike, **flags: Any) -> None:
    """The same for `arena check GAME AGENT`, whose flags it takes."""
    __tracebackhide__ = True
    _require(check(game, agent, **flags))


def state_after(game: str, moves: Iterable[Any] = (), seed: int = 0) -> State:
    """The state that `moves` lead to, played in plain Python with every position observed."""
    source = find_game(name_of_game(game), find_project())
    play = Playthrough(interpreted(source.load()), seed)
    play.position()
    for move in moves:
        play.play(move)
        play.position()
    return play.state


def _require(checkup: Checkup) -> None:
    __tracebackhide__ = True  # pytest then points at the author's test.
    if not checkup.passed:
        raise AssertionError(f"arena check failed\n{checkup}")
