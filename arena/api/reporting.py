"""`report`, apart from the other commands on stored runs because its imports are slow."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from arena.api.stored import Kind, anchored, kind_of
from arena.errors import InputError
from arena.files import start_of_output, typed_path, write_whole
from arena.loading.config import Project, find_project
from arena.loading.flags import Strict, check
from arena.loading.games import stored_rules
from arena.store.model_folder import ModelFolder
from arena.store.models import SUFFIX, load_info
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice
from arena.views.report.page import SIGNATURE, render
from arena.views.report.paths import PathShortener
from arena.views.report.run_page import RunPage

DEFAULT_REPLAYS, MAX_REPLAYS = 40, 2000


class _Choices(Strict):
    replays: Annotated[int, Field(ge=0, le=MAX_REPLAYS)]


def report(
    run: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    replays: int | None = None,
    anchor: str | None = None,
    kind: Kind | None = None,
) -> Path:
    """Write a run, by default the latest, or a model's training as one HTML page.

    `out` defaults to its name and `.html`. `replays` is the most games to embed.
    `kind` is needed if a run and a model have the same name.
    """
    count = check(_Choices, {"replays": DEFAULT_REPLAYS if replays is None else replays}).replays
    project, name = find_project(), None if run is None else os.fspath(run)
    with Store(project.home) as store:
        if model := _model_file(name, kind, store, ModelFolder(project.home)):
            if anchor is not None:
                raise InputError(f"--anchor is for a run's ratings, and '{name}' is a model")
            path = _claim(out, model.stem)
            html = _model_page(model, project)
        else:
            stored = anchored(store.run(name), anchor)
            path = _claim(out, stored.name)
            html = _run_page(store, stored, count, project)
    data, verb = html.encode(), "Replaced" if path.exists() else "Wrote"
    write_whole(path, data)
    notice(f"{verb} {path} ({max(len(data) / 1e6, 0.1):.1f} MB).")
    return path


def _model_file(
    name: str | None, kind: Kind | None, store: Store, models: ModelFolder
) -> Path | None:
    """The model that is meant, or None for a run."""
    if name is None:
        if kind == "model":
            raise InputError("--kind model needs the model's name; see `arena list models`")
        return None
    if name.endswith(SUFFIX) and name not in store.names():
        return typed_path(name)
    return models.path(name) if kind_of(name, kind, store, models) == "model" else None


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


def _run_page(store: Store, run: Run, replays: int, project: Project) -> str:
    if not store.count_games(run):
        raise InputError(f"the run '{run.name}' has no games yet")
    page = RunPage(store, run, replays, lambda: stored_rules(run, project))
    if page.replays.problem:
        notice(f"The report has no replays: {page.replays.problem}.")
    elif (shown := len(page.replays.shown)) < page.replays.chosen:
        notice(f"These games are long, so {shown} replays fit. A higher --replays makes more room.")
    return page.html(project.folder)
