"""Loads a bot file, and finds what in it plays."""

import importlib.util
import inspect
import linecache
import pkgutil
import site
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from arena.bots.child.game import RemoteGame
from arena.bots.child.local_adapter import load_adapter
from arena.bots.messages import BotSource, LocalAdapter
from arena.bots.turn import Turn, seed_globals
from arena.errors import InputError, describe

MODULE = "__bot__"
PACKAGE = "__bot_folder__"
Choose = Callable[[Turn], Any]


class RefusedOptions(Exception):
    """The bot cannot take its options, which is the user's mistake and not the bot's."""


class BotFile:
    """What the adapter named by `arena_adapt_bot` is given before each game."""

    def __init__(self, script: BotSource, remote: RemoteGame) -> None:
        self.path = Path(script.path)
        self.function = script.function
        """The name after the colon in `file.py:function`, if there was one."""
        self.game_options = remote.setup.game_options
        self.move_time = remote.setup.move_time
        self._remote, self._options, self._took_options = remote, dict(script.options), False
        # Not through a loader: its bytecode cache misses edits made within one second.
        self._code = compile(script.source, script.path, "exec", dont_inherit=True)
        lines = [f"{line}\n" for line in script.source.split("\n")]
        linecache.cache[script.path] = len(script.source), None, lines, script.path

    def run(self) -> dict[str, Any]:
        """Run the file afresh, and return the names that it bound."""
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__, module.__package__ = str(self.path), PACKAGE
        exec(self._code, vars(module))
        return vars(module)

    def warn(self, text: str) -> None:
        """Tell the user something before the first game."""
        if text not in self._remote.warnings:
            self._remote.warnings.append(text)

    def with_options(self, target: Callable[..., Any], skip: int = 0) -> Callable[..., Any]:
        """`target` with the bot's options set, other than in its first `skip` parameters."""
        return self._configured(target, skip) if self._options else target

    def _configured(self, target: Callable[..., Any], skip: int) -> Callable[..., Any]:
        from arena.bots.options import configure

        try:
            call, values = configure(target, self._options, self.path.name, skip)
        except InputError as error:
            raise (RefusedOptions if self._options else NoEntryPoint)(error) from None
        self._took_options = True
        self._remote.whole_options = [key for key, value in values.items() if type(value) is int]
        return partial(_construct, call) if self._options and inspect.isclass(target) else call


def _construct(build: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """These are the exceptions with which a constructor turns a value down."""
    try:
        return build(*arguments, **keywords)
    except (ValueError, TypeError, AssertionError) as error:
        raise RefusedOptions(f"its constructor raised {describe(error)}") from error


class Bot(Protocol):
    prepare: Callable[[], None] | None
    """What it must do before each game, off the move clock."""

    def move(self) -> Any: ...


class NoEntryPoint(Exception):
    """The file ran, but nothing in it can play."""


class FunctionBot:
    prepare: Callable[[], None] | None = None

    def __init__(self, remote: RemoteGame, choose: Choose) -> None:
        self._remote, self._choose = remote, choose

    def move(self) -> Any:
        if self._remote.first_move:
            seed_globals(self._remote.key)
        return self._choose(self._remote.turn())


class AdaptedBot(FunctionBot):
    """A file in a foreign format, whose adapter gives a new function for each game."""

    def __init__(
        self, remote: RemoteGame, adapt: Callable[[BotFile], Choose], file: BotFile
    ) -> None:
        self._remote, self._adapt, self._file = remote, adapt, file
        self.prepare = self._adapt_afresh

    def _adapt_afresh(self) -> None:
        seed_globals(0)
        self._choose = self._adapt(self._file)
        if self._file._options and not self._file._took_options:
            raise RefusedOptions("its adapter passes on no options; it must call file.with_options")


def load_script(script: BotSource, remote: RemoteGame) -> Bot:
    adapt: Callable[[BotFile], Choose] | None
    if isinstance(script.adapter, LocalAdapter):
        adapt = load_adapter(script.adapter)
        adapt = partial(_adapt_or_choose, adapt) if script.adapter.may_choose else adapt
    else:
        adapt = pkgutil.resolve_name(script.adapter) if script.adapter else None
    if script.options:  # Before the bot's folder is on the path, where it could hide a library.
        importlib.import_module("arena.bots.options")
    remote.file_observer.start(Path(script.path).parent)
    _make_neighbours_importable(Path(script.path))
    vars(sys.modules["__main__"])["__getattr__"] = _defined_by_the_bot
    file = BotFile(script, remote)
    if adapt:
        return AdaptedBot(remote, adapt, file)
    seed_globals(0)
    target = _entry_point(file, file.run())
    if _is_agent_class(target):
        from arena.bots.child.agents import AgentBot

        build = (
            file._configured(target, 1) if _needs_options(target) else file.with_options(target, 1)
        )
        return AgentBot(remote, build(remote.game), seeded=True)
    if script.looks_ahead:
        remote.warm_up()
    return FunctionBot(remote, file.with_options(target, 1))


def _adapt_or_choose(adapt: Callable[[BotFile], Choose], file: BotFile) -> Any:
    """So that a bot in arena's own format can enter beside a course's."""
    try:
        return adapt(file)
    except RefusedOptions:
        raise
    except Exception as error:
        file.warn(f"its choose(turn) plays, since the adapter raised {describe(error)}")
        return file.with_options(_entry_point(file, file.run()), 1)


def _make_neighbours_importable(path: Path) -> None:
    """Before installed packages, but after the standard library: a rival may be `queue.py`."""
    installed = {*site.getsitepackages(), site.getusersitepackages()}
    places = (index for index, entry in enumerate(sys.path) if entry in installed)
    sys.path.insert(next(places, len(sys.path)), str(path.parent))
    sys.meta_path.append(_FolderFinder(path.parent))
    sys.argv = [str(path)]
    sys.dont_write_bytecode = True


class _FolderFinder:
    """Makes the bot's folder the package of its relative imports, as in `from .utils import x`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != PACKAGE:
            return None
        if (init := self._folder / "__init__.py").is_file():
            return importlib.util.spec_from_file_location(name, init)
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = [str(self._folder)]
        return spec


def _defined_by_the_bot(name: str) -> Any:
    """A pickle saved by `python bot.py` looks for the bot's classes in `__main__`.

    The bot does not replace that module, or multiprocessing would run its file in each worker.
    """
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(sys.modules.get(MODULE), name)


def _entry_point(file: BotFile, names: dict[str, Any]) -> Any:
    wanted = file.function or "choose"
    if wanted in names:
        target = names[wanted]
        # What else it needs may be among its options, which are checked later.
        later = (file._options and callable(target)) or _needs_options(target)
        return target if later else _checked(wanted, target)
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


def _needs_options(target: Any) -> bool:
    """An `Options` class is filled in even if none of its options is given."""
    return _is_agent_class(target) and "options" in inspect.signature(target).parameters


def _is_agent_class(value: Any) -> bool:
    engine = sys.modules.get("arena.engine.agent")  # Not loaded unless the file asked for it.
    return engine is not None and isinstance(value, type) and issubclass(value, engine.Agent)
