"""For a plugin's own tests: `arena check`, and states and batches to try things on."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from arena.api.checking import check
from arena.checks.playthrough import Playthrough, interpreted
from arena.checks.steps import CheckReport, CheckSheet
from arena.engine.chance import derive_keys
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.rules import State
from arena.engine.seeds import run_key
from arena.errors import InputError
from arena.loading.config import find_project
from arena.loading.context import name_of_game
from arena.loading.games import find_game
from arena.loading.roster import AgentLike

__all__ = ["batch_after", "check_agent", "check_game", "load_game", "state_after"]


def check_game(game: str, *, games: int | None = None, seed: int | None = None) -> None:
    """Raise `AssertionError`, with the report, unless `arena check GAME` passes."""
    __tracebackhide__ = True
    _require(check(game, games=games, seed=seed))


def check_agent(game: str, agent: AgentLike, **flags: Any) -> None:
    """The same for `arena check GAME AGENT`, whose flags it takes."""
    __tracebackhide__ = True
    _require(check(game, agent, **flags))


def load_game(game: str) -> Game:
    """The game of this name, as an agent's constructor is given it."""
    return find_game(name_of_game(game), find_project()).load()


def state_after(game: str, moves: Iterable[Any] = (), seed: int = 0) -> State:
    """The state that `moves` lead to, played in plain Python with every position observed."""
    return _played(interpreted(load_game(game)), moves, seed).state


def batch_after(game: str | Game, *games: Iterable[Any], seed: int = 0) -> Batch:
    """What `act` would be given, with one game after each list of moves. Seeds count up."""
    loaded = game if isinstance(game, Game) else load_game(game)
    seeds = seed + np.arange(len(games) or 1)
    live = LiveGames(loaded, seeds, derive_keys(seeds, 1), history=True)
    for row, moves in enumerate(games):
        play = _played(interpreted(loaded), moves, seed + row)
        if play.state["done"]:
            raise InputError(f"game {row} is over after its moves, so nobody is to act")
        assert live.histories is not None
        live.states[row], live.histories[row] = play.state, list(play.moves)
    return live.batch(run_key=run_key(seed, "test"))


def _played(game: Game, moves: Iterable[Any], seed: int) -> Playthrough:
    play = Playthrough(game, seed)
    play.visible()
    for move in moves:
        play.play(move)
        play.visible()
    return play


def _require(report: CheckReport | CheckSheet) -> None:
    __tracebackhide__ = True  # pytest then points at the author's test.
    if not report.passed:
        raise AssertionError(f"arena check failed\n{report}")
