"""From a path to the bots that it stands for."""

import importlib.util
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from arena.bots.messages import LocalAdapter
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.errors import InputError, unknown
from arena.loading.adapters import adapter_files
from arena.loading.bot_files import is_data, resolved, script_files
from arena.loading.bot_folders import (
    bots_in,
    can_enter,
    defines_choose,
    is_learner,
    is_python,
    remedy_for,
    runs_own_bots,
    why_no_bot,
)
from arena.loading.class_list import Collected, read_class_list
from arena.loading.entries import Entry, absolute, entry_files, entry_in, lone_entry
from arena.loading.names import Name, as_text, spelled
from arena.loading.recipes import BotRecipe, BrokenRecipe, EntryRecipe, Recipe
from arena.loading.sources import bundle, read_source
from arena.plugins.registry import registry
from arena.store.run import Student


@dataclass(frozen=True)
class FoundBot:
    label: str
    spec: str
    recipe: Recipe
    description: str
    """All that decides its play, as far as can be seen before it runs."""
    identity: str
    """The same without its files, of which more may come to light."""
    student: Student | None = None


def names_bots(name: Name, game: Game) -> bool:
    """Whether `name` can only be meant as a path."""
    if os.path.isdir(name.path) or {"/", os.sep} & {*name.name}:  # noqa: PTH112 - never raises
        return True
    return is_python(name.name) or (os.path.isfile(name.path) and can_enter(name.path, game))  # noqa: PTH113


@dataclass(frozen=True)
class BotFinder:
    game: Game
    adapter: LocalAdapter | None = None

    def find(self, name: Name) -> list[FoundBot]:
        """The bot in a file, or those in a folder."""
        _check_path(name)
        options = {key: as_text(value) for key, value in name.options.items()}
        return [_with_options(bot, name.first, options) for bot in self._find(name)]

    def _find(self, name: Name) -> list[FoundBot]:
        path, function = name.path, name.first
        if function and self.game.rules._judged:
            raise InputError(f"a judge runs {name.name} whole, so it takes no ':{function}'")
        if not path.is_dir():
            if not can_enter(path, self.game):
                raise InputError(f"{name.name} is not a .py file; {remedy_for(name.name)}")
            if is_python(name.name) and not (function or self.adapter) and is_learner(path):
                raise InputError(
                    f"{name.name} is a learner; give it to `arena train`, and play its model. "
                    "To tune it, add --steps or --time."
                )
            return [self.bot_at(path, function)]
        listed = class_list.entrants if (class_list := read_class_list(path)) else []
        others = {(path / each.folder).resolve() for each in listed} | adapter_files(self.adapter)
        paths = bots_in(path, self.game, self._is_adapted, others)
        if not (paths or listed):
            raise InputError(f"{name.name} holds no bots: no .py file, and no folder with a bot.py")
        students = [self._student(path / each.folder, function, each) for each in listed]
        return [*students, *(self.bot_at(each, function) for each in paths)]

    def _student(self, folder: Path, function: str | None, listed: Collected) -> FoundBot:
        student = Student(name=listed.name, id=listed.id, late=listed.late)
        return replace(self.bot_at(folder, function, listed), student=student)

    def bot_at(self, path: Path, function: str | None, listed: Collected | None = None) -> FoundBot:
        """One that cannot be read enters all the same, and forfeits."""
        spec = f"{path}:{function}" if function else str(path)
        entry = Entry(path) if path.is_file() else Entry(path, path)
        try:
            if entry.folder:
                found = entry_in(path, self.game) or (lone_entry(path) if listed else None)
                if found is None:
                    raise InputError(_why_nothing_plays(path, listed))
                entry = found
            bot = self._bot(replace(entry, function=function or entry.function), spec)
            own_folder = entry.folder and absolute(entry.folder)
            return replace(bot, recipe=replace(bot.recipe, own_folder=own_folder))
        except _Disputed:
            raise
        except InputError as error:
            detail = str(error).replace(f"{entry.folder or path.parent}{os.sep}", "")
            broken = BrokenRecipe("error", detail)
            return FoundBot(entry.label, spec, broken, "unreadable", "unreadable")

    def _bot(self, entry: Entry, spec: str) -> FoundBot:
        main, function = entry.main, entry.function
        if self.game.rules.launch and not can_enter(main, self.game):
            raise InputError(f"{self.game.name} cannot run {main.name}")
        if runs_own_bots(self.game) or not is_python(main.name):
            main, folder = absolute(main), entry.folder and absolute(entry.folder)
            used = entry_files(main, folder)
            # A header may lie above the file that includes it.
            files = bundle(main, used, Path(os.path.commonpath([each.parent for each in used])))
            depth = main.parents.index(folder) if folder else None
            recipe = EntryRecipe(function, depth, entry.build, entry.run, files=files)
            identity = f"{main.name} {function}"
            return FoundBot(entry.label, spec, recipe, f"{files.digest} {function}", identity)
        read_source(main)
        files = bundle(main, script_files(main, entry.folder is not None))
        name: str | None
        if self.adapter:
            adapter = self.adapter._replace(may_choose=defines_choose(main))
            name, digest = "local", f"{text_key(adapter.function, *adapter.sources.values()):016x}"
            bot = BotRecipe(function, adapter, files=files)
        else:
            bot = BotRecipe(function, name := self._installed_adapter(main, function), files=files)
            digest = _adapter_digest(name) if name else "None"
        description, identity = (
            f"{files.digest} {function} {name}",
            f"{main.name} {function} {name}",
        )
        return FoundBot(entry.label, spec, bot, description, f"{identity} {digest}")

    def _is_adapted(self, file: Path) -> bool:
        return self.adapter is not None or self._installed_adapter(file, None) is not None

    def _installed_adapter(self, file: Path, function: str | None) -> str | None:
        try:
            source = read_source(file)
        except InputError:
            return None
        game = self.game
        offers: list[str] = registry().call(
            "arena_adapt_bot",
            source=source,
            function=function,
            game=game.name,
            options=game.options,
        )
        if len(offers) > 1:
            raise _Disputed(
                f"{file} is claimed by both {' and '.join(offers)}; uninstall one, or use --adapter"
            )
        return offers[0] if offers else None


class _Disputed(InputError):
    """No fault of the bot's."""


def _why_nothing_plays(folder: Path, listed: Collected | None) -> str:
    if listed and not os.path.lexists(folder):
        return "its folder is missing; collect again to restore it or take it off the list"
    # Collecting names a Python file that is there, so these came after the problem was noted.
    problem = listed.problem if listed and not any(folder.glob("[!.]*.py")) else None
    return problem or why_no_bot(folder) or "there is nothing to play"


def _check_path(name: Name) -> None:
    path = name.path
    if not os.path.exists(path):  # noqa: PTH110 - never raises
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise InputError(f"cannot find {name.name}: {path.parent.absolute()} is not a folder")
        nearby = os.listdir(path.parent)  # noqa: PTH208
        raise unknown("bot file or folder", path.name, nearby, f"in {path.parent.absolute()}")


def _with_options(bot: FoundBot, function: str | None, options: Mapping[str, str]) -> FoundBot:
    """The bot's own process checks them, since the referee never imports a bot."""
    if not options:
        return bot
    recipe, pairs = bot.recipe, tuple(sorted(options.items()))
    if isinstance(recipe, EntryRecipe):
        raise InputError(
            f"{bot.spec} takes no options, but was given {min(options)}; only a Python bot that "
            "arena itself runs can take them"
        )
    if isinstance(recipe, BotRecipe) and (files := recipe.files):
        # A file that an option names is part of the bot, for the sandbox and for a cluster.
        named = (resolved(files.root, text) for text in options.values())
        if data := [path for path in named if path.is_relative_to(files.root) and is_data(path)]:
            files = bundle(files.main, [*data, *files.paths])
        recipe = replace(recipe, options=pairs, files=files)
    path = bot.spec.removesuffix(f":{function}") if function else bot.spec
    return replace(
        bot,
        label=spelled(bot.label, function, options),
        spec=spelled(path, function, options),
        recipe=recipe,
        description=f"{bot.description} {pairs}",
        identity=f"{bot.identity} {pairs}",
    )


def _adapter_digest(adapter: str) -> str:
    try:
        module = importlib.util.find_spec(adapter.partition(":")[0])
    except (ImportError, ValueError):
        return ""  # The bot's process will say so.
    file = Path(module.origin) if module and module.has_location and module.origin else None
    return bundle(file).digest if file and file.is_file() else ""
