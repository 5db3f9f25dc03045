"""Presents each turn to a submission as Kaggle would."""

import builtins
import functools
import inspect
import io
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

import arena
from arena_plugins.kaggle import library
from arena_plugins.kaggle.library import Struct
from arena_plugins.kaggle.recognition import USUAL_NAMES

_KAGGLE_FOLDER = "/kaggle_simulations/agent"
_LATE_START = (
    "this was its first move, after a random opening; if it sets itself up only on an empty "
    "board or at step 0 or 1, add --opening-plies 0"
)


def adapt(file: arena.BotFile) -> Callable[[arena.Turn], Any]:
    library.install()
    _redirect_kaggle_folder(file.path.parent)
    if _KAGGLE_FOLDER.encode() in file.path.read_bytes():
        file.warn(
            f"{_KAGGLE_FOLDER} exists only on Kaggle. Here `open` finds its files in the bot's "
            "folder, but for other functions use paths relative to that folder"
        )
    agent = _find_agent(file, file.run())
    wanted = _argument_count(agent)
    agent = file.with_options(agent, wanted)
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
        __raw_path__=str(file.path),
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
        is_first, turn.memory["moved"] = not turn.memory, True
        try:
            return agent(*(observation, Struct(configuration))[:wanted])
        except (AttributeError, LookupError, NameError, TypeError) as error:
            if is_first and observation.step > 1:
                error.add_note(_LATE_START)
            raise

    return choose


@functools.cache
def _redirect_kaggle_folder(folder: Path) -> None:
    """Kaggle unpacks a submission there, so that is where its author looks for its data."""
    original = builtins.open

    @functools.wraps(original)
    def redirected(file: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(file, str | PurePath) and PurePath(file).is_relative_to(_KAGGLE_FOLDER):
            file = folder / PurePath(file).relative_to(_KAGGLE_FOLDER)
        return original(file, *args, **kwargs)

    builtins.open = io.open = redirected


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
