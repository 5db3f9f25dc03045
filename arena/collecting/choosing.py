"""Chooses the file that plays in each entry, by reading sources and comparing the class's."""

import ast
import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from arena.collecting.entry_folder import EntryFolder, Source
from arena.collecting.signs import function_to_name
from arena.errors import InputError
from arena.loading.bot_folders import is_python
from arena.loading.entries import MAIN_FILES, SETTINGS_FILE, entry_in
from arena.loading.sources import read_source, syntax_tree

_PAGES = {"text.html": "a text entry", "onlinetext.html": "a text entry", "link.html": "a link"}
_FEWEST_FOR_A_MAJORITY = 3
_UNEDITED_SHARE = 0.8  # Of the lines of a file that was handed out, and then adjusted.


class Chooser:
    def __init__(self, entries: Iterable[EntryFolder]) -> None:
        """Finds the files that the course handed out, and the usual name of an entry's bot."""
        with_code = [entry for entry in entries if entry.sources]
        copies = Counter(digest for e in with_code for digest in {s.hash for s in e.sources})
        alone = {entry.sources[0].hash for entry in with_code if len(entry.sources) == 1}
        most = max(_FEWEST_FOR_A_MAJORITY, len(with_code) // 2 + 1)
        self._common = {digest for digest, count in copies.items() if count >= most}
        self._handed_out = self._common - alone
        self._drivers = _drivers(with_code, most)
        self._usual_name: str | None = None
        self._names: Counter[str] = Counter()
        clear = [found[0] for entry in with_code if len(found := self._candidates(entry)) == 1]
        self._names.update(each.path.name for each in clear)
        for name, count in self._names.most_common(1):
            self._usual_name = name if count > max(1, len(clear) / 2) else None
        # Where most entries show no sign of a bot, the course has an interface of its own.
        self._expects_signs = sum(each.is_bot for each in clear) > len(clear) / 2

    def _candidates(self, entry: EntryFolder) -> list[Source]:
        """The likeliest first."""
        found = [each for each in entry.sources if each.is_bot or is_python(each.name)]

        def prefer(test: Callable[[Source], object]) -> None:
            found[:] = list(filter(test, found)) or found

        own = {each.path for each in entry.sources if each.hash not in self._handed_out}
        prefer(lambda each: not each.is_test)
        prefer(lambda each: each.is_bot and each.hash not in self._common)
        prefer(lambda each: each.is_bot and own & {each.path, *each.uses})  # A course's harness.
        prefer(lambda each: each.path in own)
        prefer(lambda each: each.is_bot)
        prefer(lambda each: each.path not in self._drivers)
        written = {file for each in entry.notebooks for file in each.files}
        exported = any(each.path in written and not each.is_notebook for each in found)
        prefer(lambda each: not each.is_notebook or (each.is_bot and not exported))
        prefer(lambda each: each.is_bot or each.path.name in (self._usual_name, MAIN_FILES[0]))
        # A file that imports a likelier bot only tests it. Any other imported file is a helper.
        prefer(lambda each: not any(self._is_tried_out(other, each) for other in found))
        prefer(lambda each: not any(each.path in other.uses for other in found))
        prefer(lambda each: each.sign)
        ranked: dict[bytes, Source] = {}
        for each in sorted(found, key=self._rank):
            ranked.setdefault(each.hash, each)
        return list(ranked.values())

    def _is_tried_out(self, source: Source, importer: Source) -> bool:
        def claim(each: Source) -> tuple[int, bool]:
            return each.sign, each.is_conventional or each.path.name == self._usual_name

        return source.is_bot and claim(source) > claim(importer) and source.path in importer.uses

    def _rank(self, source: Source) -> tuple[int, ...]:
        return (
            -source.sign,
            source.name.count("/"),
            source.path.name != self._usual_name,
            not source.is_conventional,
            source.is_notebook,
            -self._names[source.path.name],
            -source.path.stat().st_size,
        )

    def choose(self, entry: EntryFolder) -> list[str]:
        """Writes a `bot.toml` if one is needed. Returns what the teacher should know."""
        folder = entry.folder
        if (folder / SETTINGS_FILE).exists():
            try:
                entry_in(folder, None)
            except InputError as error:
                fault = str(error).replace(str(folder / SETTINGS_FILE), SETTINGS_FILE)
                return [*entry.problems, fault]
            return entry.problems
        if not (candidates := self._candidates(entry)):
            return entry.problems or [_why_nothing_plays(entry)]
        main, *rivals = candidates
        problems = list(entry.problems)
        if rivals:
            others = _listed([each.name for each in rivals])
            problems.append(f"{main.name} was chosen to play, but it could be {others}")
        parts = (each for each in entry.sources if each is main or each.path in main.uses)
        if all(each.hash in self._handed_out for each in parts):
            problems.append(f"{main.name} is the same as in most of the class")
        settings = {"main": main.name}
        if is_python(main.name):
            notebook = next((each for each in entry.notebooks if main.path in each.files), None)
            problems += notebook.problems if notebook and main.is_notebook else []
            if broken := _fault_in(main):
                problems.append(broken)
            elif self._expects_signs and not main.sign:
                problems.append(f"{main.name} has no choose(turn), nor another sign of a bot")
            if function := function_to_name(syntax_tree(main.path), main.is_notebook):
                settings["function"] = function
        by_convention = entry_in(folder, None)
        if len(settings) > 1 or not by_convention or by_convention.main != main.path:
            lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in settings.items())
            (folder / SETTINGS_FILE).write_text("".join(lines), encoding="utf-8")
        return problems


def _drivers(entries: list[EntryFolder], most: int) -> set[Path]:
    """Copies of a course's program that runs a student's file, even where they were adjusted.

    Such a file is nearly the same in `most` entries, and imports one of a usual name that is not.
    """
    by_name = defaultdict(list)
    for entry in entries:
        for name, source in {each.path.name: each for each in entry.sources}.items():
            by_name[name].append(source)
    given, written = [], set()
    for sources in (each for each in by_name.values() if len(each) >= most):
        copies = Counter(line for each in sources for line in each.lines)
        for each in sources:
            if sum(copies[line] >= most for line in each.lines) >= _UNEDITED_SHARE * len(
                each.lines
            ):
                given.append(each)
            else:
                written.add(each.path)
    return {each.path for each in given if _is_program(each) and each.uses & written}


def _is_program(source: Source) -> bool:
    """Unlike a template of the bot itself, which may also import a file that the student wrote."""
    if source.is_bot or source.path.stem.lower() in ("bot", "player", "agent"):
        return False
    return any(line.startswith(b"if __name__") for line in source.lines)


def _fault_in(source: Source) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(read_source(source.path))
    except SyntaxError as error:
        return f"{source.name} has a syntax error on line {error.lineno or 1}"
    except (ValueError, RecursionError, MemoryError):
        return f"{source.name} cannot be read as Python"
    return None if tree.body else f"{source.name} is empty"


def _why_nothing_plays(entry: EntryFolder) -> str:
    names = [file.relative_to(entry.folder).as_posix() for file in entry.files]
    if not names:
        return "no files were submitted"
    if entry.sources:
        return f"there is no main function in {_listed([each.name for each in entry.sources])}"
    described = [f"{_PAGES[name]} ({name})" if name in _PAGES else name for name in names]
    return f"there is no code, only {_listed(described, 'and')}"


def _listed(names: list[str], word: str = "or") -> str:
    *first, last = names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} others"]
    return f"{', '.join(first)} {word} {last}" if first else last
