"""`arena.toml`, and the data folder that goes with it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pydantic

from arena.files import typed_path
from arena.loading.flags import Flags, ScheduleFlags, Strict, check
from arena.loading.names import Name, parse_name
from arena.loading.toml import read_nearest


class Alias(Strict):
    """A name for a game or an agent with some options set. Other keys are those options."""

    model_config = pydantic.ConfigDict(extra="allow")
    use: str | None = None


class League(Flags, ScheduleFlags):
    game: str | None = None
    roster: list[str] | None = None
    gauntlet: list[str] | None = None


class _Sections(Strict):
    defaults: dict[str, Any] = pydantic.Field(default_factory=dict)
    games: dict[str, Any] = pydantic.Field(default_factory=dict)
    agents: dict[str, Any] = pydantic.Field(default_factory=dict)
    leagues: dict[str, Any] = pydantic.Field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    folder: Path
    defaults: Flags = field(default_factory=Flags)
    games: Mapping[str, Alias] = field(default_factory=dict)
    agents: Mapping[str, Alias] = field(default_factory=dict)
    leagues: Mapping[str, League] = field(default_factory=dict)

    @property
    def home(self) -> Path:
        """The data folder, which need not exist yet."""
        return typed_path(os.environ.get("ARENA_HOME") or self.folder / ".arena").absolute()

    def expand(self, name: Name, aliases: Mapping[str, Alias]) -> Name:
        """Follow `use` to a real name. An alias may use the plugin whose name it takes."""
        remaining = dict(aliases)
        while (alias := remaining.pop(name.name, None)) is not None:
            used = parse_name(alias.use or name.name, self.folder)
            used = used.with_options({**(alias.model_extra or {}), **name.options})
            if name.first:
                used = replace(used, first=name.first, after_first=name.after_first)
            name = used
        return name


def find_project() -> Project:
    path, document = read_nearest()
    sections = check(_Sections, document, f"in {path}")

    def entries(section: str, model: type[Strict]) -> dict[str, Any]:
        found = getattr(sections, section).items()
        return {
            name: check(model, keys, f"in [{section}.{name}] of {path}") for name, keys in found
        }

    return Project(
        path.parent,
        check(Flags, sections.defaults, f"in [defaults] of {path}").from_folder(path.parent),
        entries("games", Alias),
        entries("agents", Alias),
        {name: each.from_folder(path.parent) for name, each in entries("leagues", League).items()},
    )
