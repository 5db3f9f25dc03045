"""`analyse`."""

import time
from typing import Annotated, overload

from pydantic import Field

from arena.api.viewing import find_stored_game
from arena.checks.analysis import PlayedGame, default_nodes, solve_games
from arena.checks.stored_games import disagreements
from arena.engine.game import Game
from arena.engine.records import FinishedGames
from arena.engine.solver import check_solvable
from arena.errors import ArenaError, InputError
from arena.loading import flags
from arena.loading.config import find_project
from arena.loading.games import stored_rules
from arena.processes import all_cores
from arena.results.analysis import GameAnalysis, RunAnalysis, game_analysis, run_analysis
from arena.store.analyses import SolvedGames, actions_key
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import progress_bar

_SAVE_SECONDS = 5


class _Budget(flags.Strict):
    nodes: Annotated[int, Field(ge=1, le=10**12)] | None = None


@overload
def analyse(
    run: str | None = None,
    number: None = None,
    *,
    nodes: int | None = None,
    jobs: int | None = None,
) -> RunAnalysis: ...
@overload
def analyse(
    run: str | None = None, *, number: int | str, nodes: int | None = None, jobs: int | None = None
) -> GameAnalysis: ...
@overload
def analyse(
    run: str | None, number: int | str, *, nodes: int | None = None, jobs: int | None = None
) -> GameAnalysis: ...
def analyse(
    run: str | None = None,
    number: int | str | None = None,
    *,
    nodes: int | None = None,
    jobs: int | None = None,
) -> RunAnalysis | GameAnalysis:
    """Find and store the moves that gave away a win or a draw, in a run or in one of its games.

    `nodes` is the budget for each game.
    """
    project = find_project()
    nodes = flags.check(_Budget, {"nodes": nodes}).nodes
    jobs = flags.check(flags.Flags, {"jobs": jobs}).over(project.defaults).jobs or all_cores()
    with Store(project.home) as store:
        stored = store.run(run)
        game = stored_rules(stored, project)
        check_solvable(game)
        if stored.game.chance:
            raise InputError(f"{game.name} cannot be solved: its seed changes how a game goes")
        if number is not None:
            number, block, index = find_stored_game(store, stored, number)
            played = _distinct(game, [(number, block.games.part(index, index + 1))])
            solved = _solve(store, stored, game, played, nodes or default_nodes(game, 1), jobs)
            return game_analysis(stored, number, block, index, solved, game._action_names)
        blocks = list(store.numbered_blocks(stored))
        if not blocks:
            raise InputError(f"the run '{stored.name}' has no games yet")
        played = _distinct(game, [(first, block.games) for first, block in blocks])
        nodes = nodes or default_nodes(game, len(played))
        solved = _solve(store, stored, game, played, nodes, jobs)
        return run_analysis(stored, blocks, solved, nodes, game._action_names)


def _distinct(game: Game, parts: list[tuple[int, FinishedGames]]) -> dict[bytes, PlayedGame]:
    """The games by their actions, provided that today's rules replay them as they are stored."""
    played = {}
    for first, games in parts:
        for index, reason in disagreements(game, games):
            raise ArenaError(f"game {first + index} does not replay as stored: {reason}")
        for index, seed in enumerate(games.outcomes["seed"].tolist()):
            actions = games.actions[games.offsets[index] : games.offsets[index + 1]]
            played[actions_key(games, index)] = PlayedGame(seed, actions)
    return played


def _solve(
    store: Store, run: Run, game: Game, played: dict[bytes, PlayedGame], nodes: int, jobs: int
) -> SolvedGames:
    """Stores as it goes, so that an interrupted analysis can be continued."""
    solved, unsaved, saved_at = store.solved_games(run), SolvedGames(), time.monotonic()
    try:
        with progress_bar() as bar:
            task = bar.add_task("Solving", total=len(played), status="")
            for key in solve_games(game, played, solved, nodes, jobs):
                unsaved[key] = solved[key]
                bar.advance(task)
                if time.monotonic() > saved_at + _SAVE_SECONDS:
                    store.add_solved_games(run, unsaved)
                    unsaved, saved_at = {}, time.monotonic()
    finally:
        if unsaved:
            store.add_solved_games(run, unsaved)
    return solved
