"""The installed plugins. A broken one is set aside with its error, and harms no other."""

import contextlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy

from arena.errors import InputError, describe, unknown
from arena.plugins import hooks
from arena.plugins.specs import API_VERSION, AgentSpec, GameSpec, Spec
from arena.terminal import notice

AnySpec = TypeVar("AnySpec", bound=Spec)


@dataclass
class Plugin:
    name: str
    package: str
    version: str
    games: list[GameSpec] = field(default_factory=list)
    agents: list[AgentSpec] = field(default_factory=list)
    error: str | None = None

    def __str__(self) -> str:
        return f"'{self.name}' from {self.package} {self.version}"


class Registry:
    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self._manager = pluggy.PluginManager("arena")
        self._manager.add_hookspecs(hooks)
        # pluggy's own loader stops at the first broken plugin and drops duplicate names.
        self.plugins = [self._load(point) for point in sorted(points, key=lambda p: p.name)]
        self.games = [(plugin, spec) for plugin in self.plugins for spec in plugin.games]
        self.agents = [(plugin, spec) for plugin in self.plugins for spec in plugin.agents]

    def game(self, name: str, other_names: Iterable[str] = ()) -> GameSpec:
        """The game called `name`. `other_names` may be suggested if there is none."""
        return self._find("game", name, self.games, other_names)

    def agent(self, name: str, other_names: Iterable[str] = ()) -> AgentSpec:
        return self._find("agent", name, self.agents, other_names)

    def has_agent(self, name: str) -> bool:
        return any(spec.name == name for _, spec in self.agents)

    def ask(self, hook: str, **arguments: Any) -> list[Any]:
        """Call a hook on every plugin. One that fails is reported and passed over."""
        answers = []
        for listener in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                with contextlib.redirect_stdout(sys.stderr):
                    answers.append(listener.function(*map(arguments.get, listener.argnames)))
            except (Exception, SystemExit) as error:
                notice(f"The plugin {listener.plugin_name} failed in {hook}: {describe(error)}")
        return [answer for answer in answers if answer is not None]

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
                games = self._specs(module, self._manager.hook.arena_games, GameSpec)
                agents = self._specs(module, self._manager.hook.arena_agents, AgentSpec)
        except (Exception, SystemExit) as error:
            plugin.error = describe(error)
            if self._manager.has_plugin(str(plugin)):
                self._manager.unregister(name=str(plugin))
        else:
            plugin.games, plugin.agents = games, agents
        return plugin

    @staticmethod
    def _specs(module: object, hook: pluggy.HookCaller, kind: type[AnySpec]) -> list[AnySpec]:
        specs = []
        for implementation in hook.get_hookimpls():
            if implementation.plugin is module:
                offered: Any = implementation.function()
                specs.extend(offered)
        for spec in specs:
            if not isinstance(spec, kind):
                raise TypeError(f"{hook.name} must return {kind.__name__} objects, not {spec!r}")
            if spec.api > API_VERSION:
                raise ValueError(f"'{spec.name}' needs plugin API {spec.api}; upgrade arena")
        return specs


@cache
def registry() -> Registry:
    return Registry(entry_points(group="arena"))
