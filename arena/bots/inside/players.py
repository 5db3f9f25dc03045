"""Loads a bot file, and finds what in it plays."""

import inspect
import pkgutil
import site
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from arena.bots.bot_file import MODULE, BotFile
from arena.bots.inside.seat import Seat
from arena.bots.messages import Script
from arena.bots.turn import Turn, seed_globals

Choose = Callable[[Turn], Any]


class Player(Protocol):
    prepare: Callable[[], None] | None
    """What it must do before each game, off the move clock."""

    def move(self) -> Any: ...


class NoEntryPoint(Exception):
    """The file ran, but nothing in it can play."""


class FunctionPlayer:
    prepare: Callable[[], None] | None = None

    def __init__(self, seat: Seat, choose: Choose) -> None:
        self._seat, self._choose = seat, choose

    def move(self) -> Any:
        if self._seat.first_move:
            seed_globals(self._seat.key)
        return self._choose(self._seat.turn())


class AdaptedPlayer(FunctionPlayer):
    """A file in a foreign format, whose adapter gives a new function for each game."""

    def __init__(self, seat: Seat, adapt: Callable[[BotFile], Choose], file: BotFile) -> None:
        self._seat, self._adapt, self._file = seat, adapt, file
        self.prepare = self._adapt_afresh

    def _adapt_afresh(self) -> None:
        seed_globals(0)
        self._choose = self._adapt(self._file)


def load_script(script: Script, seat: Seat) -> Player:
    adapt = pkgutil.resolve_name(script.adapter) if script.adapter else None
    _make_neighbours_importable(Path(script.path))
    file = BotFile(script, seat.setup, seat.warnings)
    if adapt:
        return AdaptedPlayer(seat, adapt, file)
    seed_globals(0)
    target = _entry_point(file, file.run())
    if _is_agent_class(target):
        from arena.bots.inside.agents import AgentPlayer

        return AgentPlayer(seat, target(seat.game), seeded=True)
    if script.looks_ahead:
        seat.warm_up()
    return FunctionPlayer(seat, target)


def _make_neighbours_importable(path: Path) -> None:
    """Before installed packages, but after the standard library: a rival may be `queue.py`."""
    installed = {*site.getsitepackages(), site.getusersitepackages()}
    places = (index for index, entry in enumerate(sys.path) if entry in installed)
    sys.path.insert(next(places, len(sys.path)), str(path.parent))
    sys.argv = [str(path)]
    sys.dont_write_bytecode = True


def _entry_point(file: BotFile, names: dict[str, Any]) -> Any:
    wanted = file.function or "choose"
    if wanted in names:
        return _checked(wanted, names[wanted])
    if file.function:
        raise NoEntryPoint(f"{file.path.name} defines no function '{wanted}'")
    agents = [each for each in names.values() if _is_agent_class(each)]
    playable = [each for each in agents if not inspect.isabstract(each)]
    if found := [each for each in playable if each.__module__ == MODULE] or playable:
        return found[-1]
    functions = [name for name, each in names.items() if getattr(each, "__module__", 0) == MODULE]
    others = f"; it defines only {', '.join(functions[:8])}" if functions else ""
    raise NoEntryPoint(f"{file.path.name} has no function choose(turn){others}")


def _checked(name: str, target: Any) -> Any:
    try:
        inspect.signature(target).bind("turn")
    except TypeError:
        raise NoEntryPoint(f"{name} must be a function of one argument, the turn") from None
    except ValueError:
        pass  # A compiled function need not say what it takes.
    return target


def _is_agent_class(value: Any) -> bool:
    engine = sys.modules.get("arena.engine.agent")  # Not loaded unless the file asked for it.
    return engine is not None and isinstance(value, type) and issubclass(value, engine.Agent)
