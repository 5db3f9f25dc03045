"""Presents each turn to a submission as Kaggle would."""

import inspect
from collections.abc import Callable
from typing import Any

import arena
from arena_plugins.kaggle import library
from arena_plugins.kaggle.library import Struct
from arena_plugins.kaggle.recognition import USUAL_NAMES


def adapt(file: arena.BotFile) -> Callable[[arena.Turn], Any]:
    library.install()
    agent = _find_agent(file, file.run())
    wanted = _argument_count(agent)
    seconds = int(file.move_time) if file.move_time % 1 == 0 else file.move_time
    configuration = Struct(
        rows=file.game_options["rows"],
        columns=file.game_options["cols"],
        inarow=file.game_options["connect"],
        actTimeout=seconds,
        timeout=seconds,
        agentTimeout=60,
        episodeSteps=1000,
        runTimeout=1200,
    )

    def choose(turn: arena.Turn) -> Any:
        mine, theirs = turn.observation
        mark = turn.player + 1
        board = (mine * mark + theirs * (3 - mark)).ravel().tolist()
        observation = Struct(
            board=board,
            mark=mark,
            step=len(board) - board.count(0),
            remainingOverageTime=max(0.0, round(turn.time_left - file.move_time, 6)),
        )
        return agent(*(observation, Struct(configuration))[:wanted])

    return choose


def _find_agent(file: arena.BotFile, names: dict[str, Any]) -> Callable[..., Any]:
    callables = {name: value for name, value in names.items() if callable(value)}
    chosen = file.function or next(reversed(callables), "agent")
    if chosen not in callables:
        raise arena.Forfeit("error", f"{file.path.name} defines no function '{chosen}'")
    for name in () if file.function else USUAL_NAMES:
        if callables.get(name, callables[chosen]) is not callables[chosen]:
            file.warn(
                f"as on Kaggle, the last callable plays, which is '{chosen}' and not '{name}'; "
                f"to change that, enter {file.path.name}:{name}"
            )
    return callables[chosen]


def _argument_count(agent: Callable[..., Any]) -> int:
    for count in (2, 1, 0):
        try:
            inspect.signature(agent).bind(*range(count))
        except (TypeError, ValueError):
            continue
        return count
    return 2  # The call will fail, and say what is missing.
