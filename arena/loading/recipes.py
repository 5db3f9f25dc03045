"""How to build each kind of agent, in this process or in a worker."""

import functools
import io
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import cloudpickle

from arena.bots.agents import ProgramBot
from arena.bots.function import FunctionAgent
from arena.bots.judging import CommandAgent
from arena.bots.messages import BotSource, LocalAdapter, Pickled
from arena.bots.process_tree import Access
from arena.bots.python_bot import PythonBot
from arena.engine.agent import Agent, Forfeit, ForfeitReason, Limits
from arena.engine.compilation.hashing import digest
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.errors import InputError, describe
from arena.files import cache_folder
from arena.loading.access import bot_access, needed_by
from arena.loading.bot_files import program_files
from arena.loading.building import ARCHIVES, built_by, command_for, command_line, unpacked
from arena.loading.entries import entry_files, main_of_archive
from arena.loading.sources import Bundle, read_source
from arena.loading.watched_files import WatchedFiles
from arena.plugins.signatures import agent_signature
from arena.plugins.specs import AgentSpec
from arena.store.models import load_model
from arena.store.run import EntrantVersion

_MAY_NEED_RULES = re.compile(r"""\.\s*state\b|["']state["']|\bAgent\b""")


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """Travels to workers by pickle, so it holds descriptions and not live objects."""

    files: Bundle | None = None
    """The local files that it needs, which a cluster copies to its workers."""
    own_folder: Path | None = None
    """A bot's, if it has one to itself."""
    screened: bool = False
    """Whether `files` has been cleared of what a sandboxed bot may not have."""
    trusted: ClassVar[bool] = True
    """Whether it stays outside the sandbox, as code that the user installed or wrote does."""
    in_process: ClassVar[bool] = True
    """Whether its code runs in the referee's process, unless it is isolated."""

    @abstractmethod
    def build(self, game: Game, limits: Limits) -> Agent: ...

    def watched_files(self) -> WatchedFiles | None:
        """None for an agent that an edit cannot change once it has entered."""
        return None

    def _access(self, game: Game, limits: Limits, more: Iterable[Path] = ()) -> Access | None:
        return bot_access(game, self.files, self.own_folder, more) if limits.sandbox else None


@dataclass(frozen=True)
class PluginRecipe(Recipe):
    """An installed agent. If it learns, `files` is its model."""

    spec: AgentSpec
    options: dict[str, Any]
    model_hash: str = ""

    def build(self, game: Game, limits: Limits) -> Agent:
        model = [load_model(self.files.main, mapped=True)] if self.files else []
        if self.files and model[0]._content_hash != self.model_hash:
            raise InputError(f"the model {self.files.main} was replaced while it was playing")
        agent: Agent = agent_signature(self.spec).call(self.options, game, *model)
        return agent


@dataclass(frozen=True)
class ObjectRecipe(Recipe):
    """A `choose` function or an `Agent` subclass, passed to the Python API, or a `partial`."""

    target: Callable[..., Any]

    def build(self, game: Game, limits: Limits) -> Agent:
        return self.target(game) if _builds_agent(self.target) else FunctionAgent(game, self.target)


def _builds_agent(target: Callable[..., Any]) -> bool:
    inner = target.func if isinstance(target, functools.partial) else target
    return isinstance(inner, type) and issubclass(inner, Agent)


@dataclass(frozen=True)
class BotRecipe(Recipe):
    """A Python file, which is the first of `files`."""

    function: str | None
    adapter: str | LocalAdapter | None
    options: tuple[tuple[str, str], ...] = ()
    in_process = trusted = False

    def build(self, game: Game, limits: Limits) -> Agent:
        assert self.files is not None
        names = [name for name in self.files.names[1:] if name.endswith(".py")]
        try:
            source = read_source(self.files.main)
            helpers = [read_source(self.files.root / name) for name in names]
        except InputError as error:
            raise Forfeit("error", str(error)) from error
        if limits.sandbox:  # There, loading them on first use would be charged to a move.
            adapters = self.adapter.sources if isinstance(self.adapter, LocalAdapter) else {}
            looks_ahead = any(map(_MAY_NEED_RULES.search, (source, *helpers, *adapters.values())))
        else:
            looks_ahead = any("turn.state" in text for text in (source, *helpers))
        script = BotSource(
            str(self.files.main),
            source,
            self.function,
            self.adapter,
            sorted(self.files.helper_packages - sys.stdlib_module_names),
            looks_ahead,
            self.options,
        )
        return PythonBot(game, limits, script, self._access(game, limits))

    def watched_files(self) -> WatchedFiles | None:
        return WatchedFiles(self.files.root, self.files) if self.files else None


class UnobservedRecipe(Recipe):
    """A bot that does not tell which files it opens."""

    in_process = trusted = False

    @abstractmethod
    def files_now(self) -> set[Path]:
        """Those that it would be made of if it entered now."""

    def watched_files(self) -> WatchedFiles:
        assert self.files is not None
        return WatchedFiles(self.files.root, self.files)


@dataclass(frozen=True)
class ProgramRecipe(UnobservedRecipe):
    """A command. It runs among its `files` if it has any, or else in `folder`."""

    command: tuple[str, ...]
    folder: Path
    distant: tuple[Path, ...] = ()
    """The files that it names outside `folder`, which stay where they are."""

    def build(self, game: Game, limits: Limits) -> Agent:
        folder = self.files.root if self.files else self.folder
        if judged := game.rules._judged:
            folder = folder if folder.is_dir() else judged.folder
            return CommandAgent(game, command_line(self.command, folder, judged.folder, "program"))
        access = self._access(game, limits, [*self.distant, *needed_by(self.command)])
        return ProgramBot(
            game, limits, self.command, folder if folder.is_dir() else None, "", access
        )

    def files_now(self) -> set[Path]:
        return program_files(self.command, self.folder)

    def watched_files(self) -> WatchedFiles:
        return WatchedFiles(self.folder, self.files, self.distant)


@dataclass(frozen=True)
class EntryRecipe(UnobservedRecipe):
    """The first of `files`: a source to build, or a file that the game runs in its own way."""

    function: str | None
    depth: int | None
    """How many folders below its own the file lies, if it has a folder of its own."""
    build_command: str | None
    run_command: tuple[str, ...]

    def build(self, game: Game, limits: Limits) -> Agent:
        assert self.files is not None
        main = self.files.main
        if game.rules.launch:
            is_archive = main.name.lower().endswith(ARCHIVES)
            file = main_of_archive(main, unpacked(main)) if is_archive else main
            command = game.rules.launch(file, self.function)
            needed = [*needed_by(game.rules.launch(file, None)), *[file.parent] * is_archive]
            access = self._access(game, limits, needed)
            return ProgramBot(game, limits, command, file.parent, str(main), access)
        folder = (
            built_by(self.build_command, self.files, limits.sandbox)
            if self.build_command
            else main.parents[self.depth or 0]
        )
        command = self.run_command or command_for(self.files, limits.sandbox)
        if judged := game.rules._judged:
            return CommandAgent(game, command_line(command, folder, judged.folder, main.stem))
        places = [folder] if self.run_command else map(Path, command)
        built = [place for place in places if place.is_relative_to(cache_folder("programs"))]
        return ProgramBot(game, limits, command, folder, "", self._access(game, limits, built))

    def files_now(self) -> set[Path]:
        assert self.files is not None
        main = self.files.main
        return entry_files(main, None if self.depth is None else main.parents[self.depth])


@dataclass(frozen=True)
class GameAgentRecipe(Recipe):
    """One of the game's own agents."""

    name: str
    in_process = False

    def build(self, game: Game, limits: Limits) -> Agent:
        return ProgramBot(game, limits, game.rules.agents[self.name], None, self.name)


@dataclass(frozen=True)
class IsolatedRecipe(Recipe):
    """Another recipe, built in a process of its own. Its `files` are held here, to be moved."""

    inner: Recipe
    in_process = False

    def build(self, game: Game, limits: Limits) -> Agent:
        build = functools.partial(replace(self.inner, files=self.files).build, limits=limits)
        try:
            pickled = cloudpickle.dumps(build)
        except Exception as error:
            message = f"cannot isolate an agent that will not pickle ({describe(error)})"
            raise InputError(message) from error
        return PythonBot(game, limits, Pickled(pickled, list(map(os.path.abspath, sys.path))))


@dataclass(frozen=True)
class BrokenRecipe(Recipe):
    """An agent that is known not to start, so that no process need find that out again."""

    reason: ForfeitReason
    detail: str
    log: str = ""
    in_process = False

    def build(self, game: Game, limits: Limits) -> Agent:
        return Broken(Forfeit(self.reason, self.detail), self.log)


class Broken(Agent):
    """Stands in for an agent that cannot start, so that the rest play on."""

    def __init__(self, forfeit: Forfeit, log: str = "") -> None:
        self._forfeit, self._log = forfeit, log

    def prepare(self) -> NoReturn:
        raise Forfeit(self._forfeit.reason, self._forfeit.detail)

    def act(self, batch: Batch) -> NoReturn:
        self.prepare()

    def take_log(self) -> str:
        log, self._log = self._log, ""
        return log


@dataclass(frozen=True)
class Entrant:
    info: EntrantVersion
    recipe: Recipe

    def labelled(self, label: str) -> "Entrant":
        """Not by `model_copy`, which would keep the cached key."""
        return replace(self, info=EntrantVersion(**{**self.info.model_dump(), "label": label}))

    def isolated(self) -> "Entrant":
        if not self.recipe.in_process:
            return self
        return replace(self, recipe=IsolatedRecipe(self.recipe, files=self.recipe.files))


def object_identity(target: Callable[..., Any]) -> str:
    """The pickle covers the values that it uses, and the digest covers imported code."""
    if isinstance(target, functools.partial) and _builds_agent(target):
        arguments: Any = functools.partial(dict, *target.args, **target.keywords)
        return object_identity(target.func) + object_identity(arguments)
    lineage = (target if isinstance(target, type) else type(target)).__mro__
    members = [
        each for base in lineage if base not in Agent.__mro__ for each in vars(base).values()
    ]
    pickled = io.BytesIO()
    try:
        _SteadyPickler(pickled).dump(target)
    except Exception:
        return digest(target, *members)
    return digest(pickled.getvalue(), target, *members)


class _SteadyPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the same bytes in every process. They are only hashed, and could not be loaded."""

    def persistent_id(self, obj: Any) -> Any:
        return sorted(obj, key=repr) if type(obj) in (set, frozenset) else None

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if not isinstance(obj, type) or reduced is NotImplemented:
            return reduced
        # Among the strings that rebuild a class is a random one, by which cloudpickle tracks it.
        build, arguments, *rest = reduced
        return build, (obj.__name__, *(a for a in arguments if not isinstance(a, str))), *rest
