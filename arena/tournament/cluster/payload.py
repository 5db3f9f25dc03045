"""A value packed for another machine, with the files and plugins that it refers to."""

import io
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any

import cloudpickle

from arena.loading.sources import Bundle
from arena.plugins.registry import Registry
from arena.plugins.specs import GameSpec, Spec

PACKAGE = "game-ai-arena"

Contents = dict[str, bytes]
"""A bundle's files, by name."""
Versions = dict[str, str]
"""The version of each thing that must be the same on every machine, by its description."""


@dataclass(frozen=True)
class Payload:
    data: bytes
    digests: frozenset[str]
    """The bundles that must be unpacked before it is opened."""

    def open(self, folder: Path) -> Any:
        """The value, with each bundle's root moved to the subfolder named after its digest."""
        return _Unpacker(io.BytesIO(self.data), folder).load()


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Finds bundles and specs as it pickles, however deep in a recipe they lie."""

    def __init__(self, value: object) -> None:
        file = io.BytesIO()
        super().__init__(file)
        self.bundles: dict[str, Bundle] = {}
        self.specs: list[Spec] = []
        self.dump(value)
        self.payload = Payload(file.getvalue(), frozenset(self.bundles))

    def persistent_id(self, value: object) -> bytes | None:
        if isinstance(value, Spec):
            self.specs.append(value)
        if not isinstance(value, Bundle):
            return None
        self.bundles[value.digest] = value
        return pickle.dumps(vars(value) | {"root": None})


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, folder: Path) -> None:
        super().__init__(file)
        self._folder = folder

    def persistent_load(self, fields: bytes) -> Bundle:
        files = Bundle(**pickle.loads(fields))
        return replace(files, root=self._folder / files.digest)


def versions_needed(specs: Iterable[Spec]) -> Versions:
    """A local game is in no plugin, and travels as files instead."""
    wanted = {"arena", *map(_description, specs)}
    return {what: found for what, found, _ in _installed() if what in wanted}


def mismatch(needed: Versions) -> str | None:
    """How this machine differs from the one that asks, if it does."""
    here = {what: (found, spec) for what, found, spec in _installed()}
    for what, wanted in needed.items():
        if what not in here:
            return f"lacks {what}, {wanted}"
        found, spec = here[what]
        if found != wanted:
            return f"has {what} in {found}, and this run uses {wanted}"
        if missing := spec and spec.missing():
            return f"needs more installed for {what}: {'; '.join(missing)}"
    return None


def _installed() -> Iterator[tuple[str, str, Spec | None]]:
    yield "arena", f"version {version(PACKAGE)}", None
    # Not the cached registry: a worker may have been running since before a plugin was installed.
    found = Registry(entry_points(group="arena"))
    for plugin, spec in (*found.games, *found.agents):
        origin = f"version {spec.version} from {plugin.package} {plugin.version}"
        yield _description(spec), origin, spec


def _description(spec: Spec) -> str:
    return f"the {'game' if isinstance(spec, GameSpec) else 'agent'} '{spec.name}'"
