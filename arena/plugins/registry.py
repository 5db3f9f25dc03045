"""The installed plugins. A broken one is set aside with its error, and harms no other."""

import contextlib
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy

from arena.errors import InputError, describe, unknown
from arena.plugins import hooks
from arena.plugins.specs import API_VERSION, AgentSpec, CommandSpec, GameSpec, Spec
from arena.terminal import notice

AnySpec = TypeVar("AnySpec", bound=Spec)

_OFFERS: dict[str, type[Spec]] = {
    "arena_games": GameSpec,
    "arena_agents": AgentSpec,
    "arena_commands": CommandSpec,
}


@dataclass
class Plugin:
    name: str
    package: str
    version: str
    error: str | None = None

    @property
    def is_built_in(self) -> bool:
        return self.package == "game-ai-arena"

    def __str__(self) -> str:
        return f"'{self.name}' from {self.package} {self.version}"


class Registry:
    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self._manager = pluggy.PluginManager("arena")
        self._manager.add_hookspecs(hooks)
        self._owners: dict[int, tuple[Plugin, Spec]] = {}  # By the spec's `id`.
        # pluggy's own loader stops at the first broken plugin and drops duplicate names. It calls
        # the last to register first, so this calls plugins in the order of their names.
        ordered = sorted(points, key=lambda point: point.name)
        self.plugins = [self._load(point) for point in reversed(ordered)][::-1]
        offered = {hook: self.call(hook) for hook in _OFFERS}
        for plugin in self.plugins:
            if plugin.error and self._manager.has_plugin(str(plugin)):
                self._manager.unregister(name=str(plugin))
        self.games: list[tuple[Plugin, GameSpec]] = self._from_working_plugins(
            offered["arena_games"]
        )
        self.agents: list[tuple[Plugin, AgentSpec]] = self._from_working_plugins(
            offered["arena_agents"]
        )
        self.commands: list[tuple[Plugin, CommandSpec]] = self._from_working_plugins(
            offered["arena_commands"]
        )

    def game(self, name: str, other_names: Iterable[str] = ()) -> GameSpec:
        """The game called `name`. `other_names` may be suggested if there is none."""
        if name not in (*(spec.name for _, spec in self.games), *(other_names := [*other_names])):
            for _, spec in self.games:
                if member := _in_catalogue(spec, name):
                    raise InputError(f"unknown game '{name}'; did you mean '{spec.name}:{member}'?")
        return self._find("game", name, self.games, other_names)

    def agent(self, name: str, other_names: Iterable[str] = ()) -> AgentSpec:
        return self._find("agent", name, self.agents, other_names)

    def has_agent(self, name: str) -> bool:
        return any(spec.name == name for _, spec in self.agents)

    def command(self, name: str) -> CommandSpec:
        return self._find("command", name, self.commands, ())

    def call(self, hook: str, **arguments: Any) -> list[Any]:
        """The answers of every plugin. One that fails is reported and passed over."""
        with contextlib.redirect_stdout(sys.stderr):
            return getattr(self._manager.hook, hook)(**arguments) or []

    def _find(
        self, kind: str, name: str, offers: list[tuple[Plugin, AnySpec]], others: Iterable[str]
    ) -> AnySpec:
        found = [(plugin, spec) for plugin, spec in offers if spec.name == name]
        if len(found) > 1:
            owners = " and ".join(str(plugin) for plugin, _ in found)
            raise InputError(f"the {kind} '{name}' is offered by both {owners}; uninstall one")
        if found:
            return found[0][1]
        if name in others:
            raise InputError(
                f"[{kind}s.{name}] in arena.toml needs a `use` that leads to an installed {kind} "
                "or a file"
            )
        error = unknown(kind, name, [*(spec.name for _, spec in offers), *others])
        if any(plugin.error for plugin in self.plugins):
            raise InputError(f"{error} (a plugin failed to load: see `arena list plugins`)")
        raise error

    def _load(self, point: EntryPoint) -> Plugin:
        package, version = (point.dist.name, point.dist.version) if point.dist else ("?", "?")
        plugin = Plugin(point.name, package, version)
        try:
            with contextlib.redirect_stdout(sys.stderr):
                module = point.load()
            self._manager.register(module, str(plugin))
            self._manager.check_pending()
        except (Exception, SystemExit) as error:
            plugin.error = describe(error)
            if self._manager.has_plugin(str(plugin)):
                self._manager.unregister(name=str(plugin))
            return plugin
        for hook in dict.fromkeys(self._manager.get_hookcallers(module) or ()):
            for each in hook.get_hookimpls():
                if each.plugin is module:
                    guard = self._wrap if each.wrapper or each.hookwrapper else self._answer
                    each.function = partial(guard, plugin, hook.name, each.function)  # type: ignore[misc]
        return plugin

    def _answer(self, plugin: Plugin, hook: str, function: Callable[..., Any], *args: Any) -> Any:
        with _catching_faults(plugin, hook):
            return self._checked(plugin, hook, function(*args))

    def _wrap(
        self, plugin: Plugin, hook: str, function: Callable[..., Any], *args: Any
    ) -> Generator[None, Any, Any]:
        """Runs a wrapper. If it fails, before or after its `yield`, the others' answers stand."""
        started = None
        with _catching_faults(plugin, hook):
            next(wrapper := function(*args))
            started = wrapper
        answers = yield
        if started:
            with _catching_faults(plugin, hook):
                try:
                    started.send(answers)
                except StopIteration as end:
                    if isinstance(answers, pluggy.Result):  # An old-style wrapper changes this.
                        return [self._checked(plugin, hook, each) for each in answers.get_result()]
                    return [self._checked(plugin, hook, each) for each in end.value or ()]
        return answers

    def _checked(self, plugin: Plugin, hook: str, answer: Any) -> Any:
        """Specs belong to the first plugin that returns them."""
        if (kind := _OFFERS.get(hook)) is None:
            return answer
        for spec in (specs := list(answer)):
            if not isinstance(spec, kind):
                raise TypeError(f"{hook} must return {kind.__name__} objects, not {spec!r}")
            if spec.api > API_VERSION:
                raise ValueError(f"'{spec.name}' needs plugin API {spec.api}; upgrade arena")
            self._owners.setdefault(id(spec), (plugin, spec))
        return specs

    def _from_working_plugins(self, answers: list[list[Spec]]) -> list[Any]:
        offers = (self._owners.get(id(spec)) for specs in answers for spec in specs)
        return [offer for offer in offers if offer and not offer[0].error]


def _in_catalogue(spec: GameSpec, name: str) -> str | None:
    """It only serves a suggestion, so a catalogue that fails is passed over."""
    with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
        names = spec.load(spec.catalogue)() if spec.catalogue else ()
        return next((each for each in names if each.lower() == name.lower()), None)
    return None


@contextlib.contextmanager
def _catching_faults(plugin: Plugin, hook: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if hook in _OFFERS:
            plugin.error = plugin.error or describe(error)
        else:
            notice(f"The plugin {plugin} failed in {hook}: {describe(error)}")


@cache
def registry() -> Registry:
    return Registry(entry_points(group="arena"))
