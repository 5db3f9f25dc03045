"""From a game's name to the game, by way of a description that any process can load."""

import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.engine.judged import JudgedRules
from arena.engine.rules import Rules
from arena.errors import ArenaError, GameFault, InputError, describe
from arena.loading.config import Project
from arena.loading.judge_files import judge_files
from arena.loading.names import Name, parse_name
from arena.loading.sources import Bundle, bundle, file_state, import_bundle, local_imports
from arena.plugins.options import Signature
from arena.plugins.registry import registry
from arena.plugins.specs import GameSpec
from arena.store.run import Run

DEFAULT_FACTORY = "game"
_UNSET = "unset"  # A game that takes `**options` has only those that were given.


@dataclass(frozen=True)
class GameSource:
    """A game with checked options. For a local file, the spec's target is a function in it."""

    label: str
    spec: GameSpec
    options: dict[str, Any]
    files: Bundle | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.spec.name, self.spec.version, self.options], sort_keys=True)

    def load(self) -> Game:
        name = self.spec.name
        try:
            rules = self.signature().call(self.options)
            if isinstance(rules, JudgedRules):
                rules = rules._as_rules()
            if not isinstance(rules, Rules):
                raise TypeError(f"its function returned {type(rules).__name__}, not arena.Rules")
            game = Game(rules, name, self.options, self.spec.version)
            game._reload = self.load
            return game
        except ArenaError:
            raise
        except (Exception, SystemExit) as error:
            raise GameFault(f"the game '{name}' failed to load: {describe(error)}") from error

    def signature(self) -> Signature:
        return Signature(self._factory(), self.spec.name)

    def changed_options(self, stored: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Those that differ from a stored run's or model's: each one's value then, and now."""
        if stored.keys() != self.options.keys():
            # An option that the game has since gained counts as having had its default.
            with contextlib.suppress(InputError):
                stored = self.signature().check(stored)
        values = {
            key: (stored.get(key, _UNSET), self.options.get(key, _UNSET))
            for key in {**stored, **self.options}
        }
        return {key: (then, now) for key, (then, now) in values.items() if then != now}

    def _factory(self) -> Callable[..., Rules]:
        factory: Callable[..., Rules] | None
        if self.files is None:
            factory = self.spec.load()
        else:
            try:
                factory = getattr(import_bundle(self.files), self.spec.target, None)
            except (Exception, SystemExit) as error:
                raise InputError(f"cannot load {self.files.main}: {describe(error)}") from error
        if factory is None:
            raise InputError(
                f"{self.label} has no function '{self.spec.target}' to return Rules; "
                "if it is a bot, name a game before it"
            )
        return factory


def find_game(text: str, project: Project, folder: Path = Path()) -> GameSource:
    """The game that a user named: a plugin's, an alias in `arena.toml`, or a local file."""
    return game_source(text, project.expand(parse_name(text, folder), project.games), project)


def game_source(label: str, name: Name, project: Project) -> GameSource:
    if name.name.endswith(".py"):
        files = bundle(name.path, local_imports(name.path))
        spec = GameSpec(name.path.stem, name.first or DEFAULT_FACTORY, version=files.digest)
        source, name = GameSource(label, spec, {}, files), replace(name, first=None)
    else:
        known = {*project.games, *(project.leagues.keys() - {name.name})}
        source = GameSource(label, registry().game(name.name, known), {})
    return replace(source, options=name.checked_options(source.signature()))


def stored_rules(run: Run, project: Project) -> Game:
    """The run's own game, whatever its name has come to mean in `arena.toml` since."""
    stored = run.game
    if stored.judged:
        raise InputError(
            f"an outside program judged the run '{run.name}', so it has no moves to replay"
        )
    if stored.file is None:
        source = GameSource(stored.label, registry().game(stored.name), stored.options)
        change = f"version {stored.version} of {stored.name}, and this is {source.spec.version}"
    else:
        path, _, function = stored.file.rpartition(":")
        source = game_source(stored.label, Name(path, function, stored.options), project)
        change = f"another version of {path}"
    if source.spec.version != stored.version:
        raise InputError(f"cannot replay the run '{run.name}': it was played under {change}")
    game = source.load()
    if stored.files_hash not in (None, files_hash(game)):
        files = sorted(Path(file).name for file in game.rules.files)
        names = ", ".join(files[:3]) + " or another of the game's files" * (len(files) > 3)
        raise InputError(f"cannot replay the run '{run.name}': {names} may have changed since")
    return game


def files_hash(game: Game) -> str:
    """Of the files that the rules name, wherever they lie."""
    hashes = sorted(file_state(file).hash for file in game_files(game))
    return f"{text_key(*hashes):016x}"


def game_files(game: Game) -> set[Path]:
    """Those that the rules name, and the modules beside them that they import."""
    named = set(map(Path, game.rules.files))
    if (judged := game.rules._judged) and judged.command:
        named |= judge_files(judged.command, judged.folder.absolute())
    return named.union(*(local_imports(file) for file in named if file.suffix == ".py"))
