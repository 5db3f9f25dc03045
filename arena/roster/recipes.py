"""How to build each kind of agent, in this process or in a worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from arena.bots.turn import FunctionAgent
from arena.engine.agent import Agent
from arena.engine.game import Game
from arena.plugins.specs import AgentSpec
from arena.project.bundles import Bundle
from arena.store.models import load_model
from arena.store.run import Limits, StoredEntrant
from arena.training.loop import player_signature


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """Travels to workers by pickle, so it holds descriptions and not live objects."""

    files: Bundle | None = None
    """The local files that it needs, which a cluster copies to its workers."""

    @abstractmethod
    def build(self, game: Game, limits: Limits) -> Agent: ...


@dataclass(frozen=True)
class PluginRecipe(Recipe):
    """An installed agent. If it learns, `files` is its model."""

    spec: AgentSpec
    options: dict[str, Any]

    def build(self, game: Game, limits: Limits) -> Agent:
        model = [load_model(self.files.main)] if self.files else []
        agent: Agent = player_signature(self.spec).call(self.options, game, *model)
        return agent


@dataclass(frozen=True)
class ObjectRecipe(Recipe):
    """A `choose` function or an `Agent` subclass, passed to the Python API."""

    target: Callable[..., Any]

    def build(self, game: Game, limits: Limits) -> Agent:
        if isinstance(self.target, type) and issubclass(self.target, Agent):
            return self.target(game)
        return FunctionAgent(game, self.target)


@dataclass(frozen=True)
class Entrant:
    info: StoredEntrant
    recipe: Recipe
