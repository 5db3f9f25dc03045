"""`report`, apart from the other commands on stored runs because its imports are slow."""

import functools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from arena.api.stored import Kind, anchored, kind_of
from arena.engine.chance import text_key
from arena.errors import InputError
from arena.files import start_of_output, typed_path, write_whole
from arena.loading.config import Project, find_project
from arena.loading.flags import Strict, check
from arena.loading.games import stored_rules
from arena.results.experiment import summarise_experiment
from arena.store.experiments import ExperimentFolder
from arena.store.model_folder import ModelFolder
from arena.store.models import SUFFIX, load_info
from arena.store.names import with_article
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice, notice_once, progress_bar
from arena.views.report.anonymous import Reader, anonymous_copy
from arena.views.report.page import SIGNATURE, render
from arena.views.report.paths import PathShortener
from arena.views.report.pseudonyms import key_file, pseudonyms
from arena.views.report.run_page import RunPage, RunSummary

MAX_REPLAYS = 2000
_LONGEST_FILE_NAME = 200  # Bytes.


class _Choices(Strict):
    replays: Annotated[int | None, Field(ge=0, le=MAX_REPLAYS)]
    public: bool
    agent: str | None


def report(
    run: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    replays: int | None = None,
    anchor: str | None = None,
    kind: Kind | None = None,
    public: bool = False,
    agent: str | None = None,
    private: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a run, by default the latest, a model's training or an experiment as one HTML page.

    `out` defaults to its name and `.html`. `replays` is the most games to embed.
    `kind` is needed if two of those have the same name. A `public` page has pseudonyms and no
    logs. `agent` writes that entrant's private page, and `private` is a folder for everyone's.
    """
    check(_Choices, {"replays": replays, "public": public, "agent": agent})
    forms = {"--public": public, "--agent": agent is not None, "--private": private is not None}
    asked = [flag for flag, given in forms.items() if given]
    if asked[1:]:
        raise InputError(f"give {asked[0]} or {asked[1]}, not both")
    if private is not None and out is not None:
        raise InputError("give --private or --out, not both: --private names the folder")
    project, name = find_project(), None if run is None else os.fspath(run)
    with Store(project.home) as store:
        if (found := _kind(name, kind, store, project)) != "run" and name is not None:
            what = with_article(found)
            if anchor is not None:
                raise InputError(f"--anchor is for a run's ratings, and '{name}' is {what}")
            if asked:
                raise InputError(f"{asked[0]} is for a run, and '{name}' is {what}")
            if found == "experiment":
                return _write(_claim(out, name), _experiment_page(name, project))
            models = ModelFolder(project.home)
            model = typed_path(name) if name.endswith(SUFFIX) else models.path(name)
            return _write(_claim(out, model.stem), _model_page(model, project))
        stored = anchored(store.run(name), anchor)
        if not store.count_games(stored):
            raise InputError(f"the run '{stored.name}' has no games yet")
        pages = _Pages(store, stored, project, replays)
        if private is not None:
            return pages.write_all_private(typed_path(private))
        if agent is not None:
            path = _claim(out, _private_names(stored)[stored.entrant(agent).label])
            return _write(path, *pages.anonymous([agent]))
        if public:
            path = _claim(out, f"{stored.name}-public")
            return _write(path, *pages.anonymous([None]))
        return _write(_claim(out, stored.name), pages.full())


class _Pages:
    def __init__(self, store: Store, run: Run, project: Project, replays: int | None) -> None:
        self._store, self._run, self._project, self._replays = store, run, project, replays
        self._load_game = functools.partial(stored_rules, run, project)
        specs = [run.game.file or "", *(entrant.spec for entrant in run.entrants)]
        self._shorten = PathShortener(project.folder, specs)

    def full(self) -> str:
        summary = RunSummary(self._store, self._run, self._load_game)
        return self._html(RunPage(summary, self._replays))

    def anonymous(self, readers: Sequence[str | None]) -> Iterator[str]:
        """The private page for each label, or for None the public one."""
        key = key_file(self._project.home, self._run.name)
        names, logs = pseudonyms(key, self._run.labels), self._store.logs(self._run)
        with anonymous_copy(self._store, self._run, names) as (store, run):
            summary = RunSummary(store, run, self._load_game)
            for label in readers:
                reader = None
                if label is not None:
                    reader = Reader.of(self._run, label, names[label], logs[label])
                yield self._html(RunPage(summary, self._replays, anonymous=True, reader=reader))
        notice(f"The key to the pseudonyms is {key}. Keep it to yourself.")

    def write_all_private(self, folder: Path) -> Path:
        names = _private_names(self._run)
        paths = [_claim(folder / f"{name}.html", name) for name in names.values()]
        with progress_bar() as bar:
            task = bar.add_task("Writing pages", total=len(paths), status="")
            for html, path in zip(self.anonymous(list(names)), paths, strict=True):
                write_whole(path, html.encode())
                bar.advance(task)
        notice(f"Wrote a private page for each of {len(paths):,} entrants in {folder}.")
        return folder

    def _html(self, page: RunPage) -> str:
        replays = page.replays
        games = page.own.standing.games if page.own else page.result.games
        if replays.problem:
            notice_once(f"The report has no replays: {replays.problem}.")
        elif replays.boards and replays.held < games and not page.own:
            notice(f"{replays.held:,} of the {games:,} games fit: the first of each pairing.")
        elif (shown := len(replays.shown)) < replays.chosen and not page.own:
            more = "A higher --replays makes more room."
            notice(f"These games are long, so {shown} replays fit. {more}")
        return page.html(self._shorten)


def _write(path: Path, html: str) -> Path:
    data, verb = html.encode(), "Replaced" if path.exists() else "Wrote"
    write_whole(path, data)
    notice(f"{verb} {path} ({max(len(data) / 1e6, 0.1):.1f} MB).")
    return path


def _private_names(run: Run) -> dict[str, str]:
    """By label, a file's stem that any system takes, and that no other page of the run has."""

    def stem(label: str) -> str:
        safe = re.sub(r"[^\w.+'() -]", "_", f"{run.name}-{label}")
        return safe.encode()[:_LONGEST_FILE_NAME].decode(errors="ignore")

    def folded(label: str) -> str:
        return unicodedata.normalize("NFC", stem(label)).casefold()

    uses = Counter(map(folded, ["public", *run.labels]))
    return {
        label: stem(label) + f"-{text_key(label) % 2**32:08x}" * (uses[folded(label)] > 1)
        for label in run.labels
    }


def _kind(name: str | None, kind: Kind | None, store: Store, project: Project) -> Kind:
    if name is None:
        if kind not in (None, "run"):
            raise InputError(f"--kind {kind} needs the {kind}'s name; see `arena list {kind}s`")
        return "run"
    if name.endswith(SUFFIX) and name not in store.names():
        return "model"
    return kind_of(name, kind, store, project.home)


def _claim(out: str | os.PathLike[str] | None, name: str) -> Path:
    """Refuses a path that holds anything but a report, which is more likely a slip than a wish."""
    path = typed_path(f"{name}.html" if out is None else out)
    start = start_of_output(path, 1024)
    if start and SIGNATURE.encode() not in start:
        raise InputError(f"{path} exists and is not a report; give --out another name")
    return path


def _model_page(file: Path, project: Project) -> str:
    info = load_info(file)
    shorten = PathShortener(project.folder, [info.game_label, info.opponent or ""])
    return render("model.html", shorten, name=file.stem, info=info)


def _experiment_page(name: str, project: Project) -> str:
    result = summarise_experiment(ExperimentFolder(project.home).load(name))
    typed = [result.game, result.against or "", *(each.learner for each in result.learners)]
    return render("experiment.html", PathShortener(project.folder, typed), result=result)
