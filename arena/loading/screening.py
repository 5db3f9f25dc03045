"""Which files a sandboxed bot may have.

A bot's files are those that it imports or names, so a dishonest one would name its rival's.
"""

import functools
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from arena.bots.sandbox import system
from arena.engine.game import Game
from arena.errors import InputError
from arena.loading.bot_folders import has_entry_point, is_python
from arena.loading.building import ARCHIVES
from arena.loading.config import find_project
from arena.loading.entries import absolute, has_entry, starts_program
from arena.loading.recipes import BrokenRecipe, Entrant, ProgramRecipe, Recipe
from arena.loading.sources import Bundle, bundle, read_source
from arena.plugins.registry import registry
from arena.terminal import notice_once


def screened(entrant: Entrant, field: Sequence[Entrant], game: Game) -> Entrant:
    """With no file that is a rival's or the store's, or that lies outside its own folder."""
    recipe, files, label = entrant.recipe, entrant.recipe.files, entrant.info.label
    if recipe.screened or recipe.trusted or files is None:
        return entrant
    mine = _named_outright(recipe)
    others = (each.recipe for each in field if not each.recipe.trusted)
    mains = {absolute(each.files.main) for each in others if each.files} - mine
    home, folder = find_project().home.resolve(), recipe.own_folder
    _check_hidden(home, files.main)
    if folder and not files.main.resolve().is_relative_to(folder.resolve()):
        detail = f"{files.main.name} is a link to a file outside its folder"
        return replace(entrant, recipe=BrokenRecipe("error", detail))
    private = (each.resolve() for each in (home, Path.home(), *mains))
    if folder and any(each.is_relative_to(folder.resolve()) for each in private):
        folder = None  # It is not the bot's alone.
    base = folder or absolute(
        files.root if isinstance(recipe, ProgramRecipe) else files.main.parent
    )
    rivals, main = _Rivals(base, mine, mains, game), files.main

    def is_own(path: Path) -> bool:
        real, top = path.resolve(), base.resolve()
        if folder and top.is_relative_to(home):  # An upload to a ladder.
            return real.is_relative_to(top)
        if not real.is_relative_to(top) or real.is_relative_to(home):
            return False
        if Path.home().resolve().is_relative_to(top):  # Anything may lie there.
            return _is_named_after(real.relative_to(top).parts[0], main)
        return folder is not None or not rivals.own(base / real.relative_to(top))

    paths = _paths(files)
    kept = [path for path in paths if path in mine or is_own(path)]
    if withheld := sorted({*paths} - {*kept}):
        notice_once(f"The sandbox keeps {_some(withheld)} from {label}, as not its own.")
        files = bundle(kept[0], kept, absolute(files.root))
    if folder is None and (extra := sorted({*kept} - mine)):
        notice_once(f"{label} has no folder of its own, and may read {_some(extra)}.")
    return replace(entrant, recipe=replace(recipe, files=files, own_folder=folder, screened=True))


def _check_hidden(*private: Path) -> None:
    for shared in system.readable():
        for path in private:
            if path.resolve().is_relative_to(shared.resolve()):
                raise InputError(
                    f"--sandbox cannot hide {path}, since bots may read all of {shared}"
                )


def _paths(files: Bundle) -> list[Path]:
    return [absolute(files.root / name) for name in files.names]


def _named_outright(recipe: Recipe) -> set[Path]:
    """By the user, and not by the bot."""
    assert recipe.files is not None
    root, paths = absolute(recipe.files.root), _paths(recipe.files)
    words = recipe.command if isinstance(recipe, ProgramRecipe) else ()
    named = {absolute(root / word) for word in words} - {root, *root.parents}
    # `java -cp classes Bot` names all in a folder, and a file without its suffix.
    return {
        paths[0],
        *(each for each in paths if named & {each, each.with_suffix(""), *each.parents}),
    }


def _is_named_after(name: str, bot: Path) -> bool:
    return re.match(rf"{re.escape(bot.stem)}([-_.]|$)", name, re.IGNORECASE) is not None


def _some(paths: list[Path]) -> str:
    names = ", ".join(path.name for path in paths[:5])
    return names + (f" and {len(paths) - 5:,} more" if paths[5:] else "")


class _Rivals:
    """The other bots below `base`, whether they are in this run or not."""

    def __init__(self, base: Path, mine: set[Path], mains: Collection[Path], game: Game) -> None:
        self._base, self._mine, self._mains, self._game = base, mine, mains, game
        self._is_bot = functools.cache(self._is_bot_now)
        self._inside = functools.cache(lambda folder: list(folder.iterdir()))

    def own(self, file: Path) -> bool:
        """Whether it is one of them, lies in one, or is named after one, as `bob_book.txt` is."""
        for place in (file, *file.parents[: file.parents.index(self._base)]):
            if any(each.is_relative_to(place) for each in self._mine):
                continue
            if self._is_bot(place):
                return True
            namesakes = [
                each
                for each in self._inside(place.parent)
                if _is_named_after(place.name, each) and (each in self._mine or self._is_bot(each))
            ]
            closest = max(namesakes, key=lambda e: (len(e.stem), e in self._mine), default=None)
            if closest and closest not in self._mine:
                return True
        return False

    def _is_bot_now(self, path: Path) -> bool:
        if any(main.is_relative_to(path) for main in self._mains):
            return True
        if path.is_dir():
            return has_entry(path, self._game)
        if not is_python(path.name):
            return starts_program(path) or path.name.lower().endswith(ARCHIVES)
        try:
            source = read_source(path)
        except InputError:
            return False
        game = {"game": self._game.name, "options": self._game.options}
        return has_entry_point(path) or bool(
            registry().call("arena_adapt_bot", source=source, function=None, **game)
        )
