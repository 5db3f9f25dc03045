"""Light descriptions of games, agents and commands. Listing them imports none of their code."""

import importlib.util
import pkgutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

from arena.errors import ArenaError, InputError, describe

API_VERSION = 1

Trait = Literal[
    "one-player",
    "two-player",
    "discrete",
    "continuous",
    "copyable",
    "deterministic",
    "perfect-information",
    "simultaneous",
    "json",
]


@dataclass(frozen=True)
class Spec:
    name: str
    target: str
    """`"module:attribute"`, imported on first use."""
    summary: str = ""
    _: KW_ONLY
    version: str = "1"
    """Change it when the same seed would give different play."""
    api: int = 1
    """The version of the plugin API that the plugin was written for."""
    requires: Mapping[str, str] = field(default_factory=dict)
    """Each module that the target imports, and the command that installs it."""

    def __post_init__(self) -> None:
        """A slip here would otherwise break `arena list` and leagues for every other plugin."""
        for name in ("name", "target", "summary", "version"):
            self._require(name, isinstance(getattr(self, name), str), "text")
        self._require("requires", isinstance(self.requires, Mapping), "a dict")

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            given = getattr(self, name)
            raise TypeError(f"`{name}` of '{self.name}' should be {wanted}, not {given!r}")

    def missing(self) -> list[str]:
        """How to get each required module that is not installed."""
        absent = (how for module, how in self.requires.items() if not _is_installed(module))
        return list(dict.fromkeys(absent))

    def load(self, target: str | None = None) -> Any:
        """Import `target`, by default the spec's own."""
        if missing := self.missing():
            raise InputError(f"'{self.name}' needs more installed: {'; '.join(missing)}")
        try:
            return pkgutil.resolve_name(target or self.target)
        except ModuleNotFoundError as error:
            problem = f"'{self.name}' needs a module that is not installed: {describe(error)}"
            raise ArenaError(problem) from error
        except (Exception, SystemExit) as error:
            raise ArenaError(f"'{self.name}' failed to load: {describe(error)}") from error


@dataclass(frozen=True)
class GameSpec(Spec):
    """A game. Its target takes the game's options and returns `Rules`."""

    _: KW_ONLY
    catalogue: str | None = None
    """For a family of games: the `"module:attribute"` of a function that lists their names."""


@dataclass(frozen=True)
class CommandSpec(Spec):
    """`arena NAME`. Its target is a function whose parameters Typer reads as the arguments."""


@dataclass(frozen=True, kw_only=True)
class AgentSpec(Spec):
    """An agent. Its target takes the `Game`, a `Model` if it learns, and then its options."""

    needs: Sequence[Trait] = ()
    """What a game must be for this agent to play it."""
    games: Sequence[str] | None = None
    """The only games that it can play, by name."""
    trainer: str | None = None
    """For an agent that learns: the `"module:attribute"` of its `Trainer`."""
    starters: Path | None = None
    """A folder of ready models, each named `GAME.safetensors`."""
    default_field: bool = True
    """False keeps it out of a league that names no agents."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require("needs", _is_names(self.needs), "a list of traits")
        self._require("games", self.games is None or _is_names(self.games), "a list of names")
        self._require("starters", isinstance(self.starters, Path | None), "a Path")
        self._require("default_field", isinstance(self.default_field, bool), "True or False")


def _is_names(value: object) -> bool:
    if isinstance(value, str) or not isinstance(value, Collection):
        return False
    return all(isinstance(each, str) for each in value)


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ImportError:  # The package that a dotted name lies in is absent.
        return False
