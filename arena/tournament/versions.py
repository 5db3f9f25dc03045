"""Which version of each entrant is playing, so that no game is stored under another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.bots.messages import FileUse
from arena.engine.chance import text_key
from arena.engine.records import NOBODY
from arena.errors import ArenaError
from arena.loading.agents import LoadedAgents
from arena.loading.recipes import BotRecipe, Entrant, UnobservedRecipe
from arena.loading.sources import bundle, file_state, stamp
from arena.loading.watched_files import WatchedFiles, relative_to
from arena.store.run import EntrantVersion, Run
from arena.store.runs import Store
from arena.terminal import notice, shell_words
from arena.tournament.workers import Played

_CHANGES_OF_AN_OUTPUT = 3
"""A file that changes this often before any of a bot's games can be stored is its own output."""
_MOST_CHANGES = 5


class Edited(Exception):
    """An entrant's files changed while it played, so play must begin again from the store."""


class Versions:
    """Lasts for one command, however often play begins again."""

    def __init__(self, redo: Iterable[str], game_files: Iterable[Path]) -> None:
        self._redo = set(redo)
        self._game_files = {path: file_state(path) for path in game_files}
        self._watched: dict[str, WatchedFiles] = {}
        self._programs: dict[str, UnobservedRecipe] = {}
        self._playing: dict[str, EntrantVersion] = {}
        self._reads: dict[str, set[str]] = defaultdict(set)
        self._outputs: dict[str, set[str]] = defaultdict(set)
        self._warned: set[str] = set()
        self._changes: Counter[tuple[str, str]] = Counter()
        self._changes_in_a_row: dict[str, Counter[str]] = defaultdict(Counter)

    def watch(self, entrants: Sequence[Entrant]) -> None:
        """Call this before any of them is loaded."""
        self._watched, self._programs = {}, {}
        for entrant in entrants:
            label, recipe = entrant.info.label, entrant.recipe
            if isinstance(recipe, UnobservedRecipe):
                self._programs[label] = recipe
            if files := recipe.watched_files():
                self._watched[label] = files

    def identify(
        self, entrants: Sequence[Entrant], loaded: LoadedAgents, store: Store, stored: Run | None
    ) -> list[Entrant]:
        """Each loaded entrant as the latest stored version that it equals, or as a new one."""
        earlier = defaultdict(list)
        for version in store.versions(stored) if stored else ():
            earlier[version.label].append(version)
        identified = []
        for entrant in entrants:
            info, label = entrant.info, entrant.info.label
            if failure := loaded.refused.get(label):  # So that it plays again once it can start.
                identity = text_key(info.identity, failure.reason, failure.detail)
                info = info.model_copy(update={"identity": f"{identity:016x}"})
            if files := self._watched.get(label):
                files.add_outputs(self._outputs[label])
                self._take_in(label, relative_to(files.root, loaded.opened[label]), loading=True)
            candidates = [] if label in self._redo else earlier[label]
            if stored and not failure and _never_started(store, stored, label):
                candidates = [each for each in candidates if each.identity]
            version = self._version_of(info, candidates, earlier[label])
            self._playing[label] = version
            self._warn_of_reading_back(label)
            identified.append(Entrant(version, entrant.recipe))
        return identified

    def begun(self) -> None:
        """The versions are stored, so those made for `--redo` need not be made again."""
        self._redo.clear()

    def with_known_files(self, entrant: Entrant) -> Entrant:
        """With every file that it is known to read, for a cluster to copy."""
        files, recipe = self._watched.get(entrant.info.label), entrant.recipe
        if files is None or not isinstance(recipe, BotRecipe) or recipe.files is None:
            return entrant
        paths = [*files.local_paths(), *recipe.files.paths]
        paths = [path for path in paths if path.is_file()]
        return replace(entrant, recipe=replace(recipe, files=bundle(recipe.files.main, paths)))

    def mark_copied(self) -> None:
        """A cluster has read the files, and later edits do not reach it."""
        self._check(self._watched)
        self._game_files = {}
        for files in self._watched.values():
            files.mark_copied()

    def confirm(self, arrived: Sequence[Played]) -> list[EntrantVersion]:
        """Raises `Edited` unless these games may be stored. Returns the versions to update."""
        for played in arrived:
            for label, uses in played.files.items():
                self._take_in(label, uses)
        labels = {label for played in arrived for label in played.files} & self._watched.keys()
        self._check(labels)
        for label in labels:
            self._changes_in_a_row.pop(label, None)
            self._warn_of_reading_back(label)
        return self._updated(labels)

    def programs_outputs(self) -> list[EntrantVersion]:
        """A program cannot be observed, so files that appeared while it played are its output."""
        for label, recipe in self._programs.items():
            files = self._watched[label]
            found = recipe.files_now()
            local = (path for path in found if path.is_relative_to(files.root))
            names = sorted(path.relative_to(files.root).as_posix() for path in local)
            if new := [name for name in names if name not in files and files.is_new(name)]:
                self._presume_output(label, new)
        return self._updated(self._programs)

    def _version_of(
        self,
        info: EntrantVersion,
        candidates: list[EntrantVersion],
        earlier: list[EntrantVersion],
    ) -> EntrantVersion:
        files = self._watched.get(info.label)
        for old in sorted(candidates, key=lambda version: -version.serial):
            if old.identity:
                same = old.identity == info.identity and (files is None or files.match(old))
            else:
                same = old.content_hash == info.content_hash
            if same:
                content_hash, serial = old.content_hash, old.serial
                break
        else:
            serial = 1 + max((old.serial for old in earlier), default=-1)
            content_hash = f"{text_key(info.content_hash, serial):016x}"
        if files:
            files.add_files(self._reads[info.label])
        facts = {"content_hash": content_hash, "serial": serial} | (files.facts() if files else {})
        return EntrantVersion.model_validate(info.model_dump() | facts)

    def _take_in(self, label: str, uses: list[FileUse], loading: bool = False) -> None:
        if files := self._watched.get(label):
            self._outputs[label].update(files.add_writes(uses, loading))
            if suspect := files.add_reads(uses):
                self._reads[label].update(suspect)
                raise self._edited(label, suspect)

    def _warn_of_reading_back(self, label: str) -> None:
        files = self._watched.get(label)
        if files and label not in self._warned and (names := files.reads_back()):
            self._warned.add(label)
            notice(
                f"{label} both reads and writes {_first_of(names)}, so an edit there is not "
                f"noticed; after making one, add --redo {shell_words(label)}"
            )

    def _check(self, labels: Iterable[str]) -> None:
        self._check_game()
        for label in labels:
            if changed := self._watched[label].changed():
                raise self._edited(label, changed)

    def _check_game(self) -> None:
        for path, before in self._game_files.items():
            if stamp(path) != before.stamp:
                self._game_files[path] = now = file_state(path)
                if now.written_since(before):
                    raise ArenaError(f"{path}, which is part of the game, changed during the run")

    def _edited(self, label: str, names: list[str]) -> Exception:
        self._changes.update((label, name) for name in names)
        in_a_row = self._changes_in_a_row[label]
        in_a_row.update(name for name in names if not name.endswith(".py"))
        if own := [name for name in names if in_a_row[name] >= _CHANGES_OF_AN_OUTPUT]:
            self._presume_output(label, own)
        elif self._changes[label, names[0]] >= _MOST_CHANGES:
            return ArenaError(
                f"{names[0]}, which is part of {label}, keeps changing; if the bot writes that "
                "file itself, end its name in .log or move it to a folder named cache"
            )
        else:
            notice(f"{label}: {names[0]} changed during the run, so the bot is loaded again.")
        return Edited()

    def _presume_output(self, label: str, names: list[str]) -> None:
        notice(f"{label} seems to write {_first_of(names)}; changes there will not count as edits.")
        self._outputs[label].update(names)
        self._watched[label].add_outputs(names)

    def _updated(self, labels: Iterable[str]) -> list[EntrantVersion]:
        updated = []
        for label in labels:
            version, facts = self._playing[label], self._watched[label].facts()
            if facts != version.model_dump(include=set(facts)):
                self._playing[label] = version.model_copy(update=facts)
                updated.append(self._playing[label])
        return updated


def _first_of(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")


def _never_started(store: Store, run: Run, label: str) -> bool:
    """Format 1 did not note that an entrant could not start, but its games show it."""
    if label not in run.labels or run.entrant(label).identity:
        return False
    for _, block in store.numbered_blocks(run, label):
        outcomes = block.games.outcomes
        return bool((outcomes["culprit"] != NOBODY).all() and not outcomes["moves"].any())
    return False
