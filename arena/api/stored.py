"""`show`, `export`, `load_model` and `remove`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, overload

from arena.errors import InputError, unknown
from arena.files import typed_path
from arena.loading.config import find_project
from arena.results.agents import AgentResult, agent_result
from arena.results.experiment import Experiment, summarise_experiment
from arena.results.result import Result, summarise, summarise_part
from arena.results.where import Where
from arena.store import models
from arena.store.experiments import ExperimentFolder
from arena.store.model_folder import ModelFolder
from arena.store.models import Model
from arena.store.names import is_valid_name, with_article
from arena.store.run import Run
from arena.store.runs import Store

Kind = Literal["run", "model", "experiment"]


@overload
def show(
    run: str | None = None, *, anchor: str | None = None, where: str | Sequence[str] | None = None
) -> Result: ...
@overload
def show(run: str | None = None, *, agent: str, anchor: str | None = None) -> AgentResult: ...
def show(
    run: str | None = None,
    *,
    agent: str | None = None,
    anchor: str | None = None,
    where: str | Sequence[str] | None = None,
) -> Result | AgentResult | Experiment:
    """A stored run's standings, by default the latest's; or one agent's results and log.

    `where` counts only the games whose stats meet its conditions, as in `"size<20"`.
    An experiment's name gives its `Experiment`.
    """
    if where and agent is not None:
        raise InputError("give --agent or --where, not both")
    home = find_project().home
    with Store(home) as store:
        if run and run in (experiments := ExperimentFolder(home)) and run not in store.names():
            if where or agent or anchor:
                raise InputError(f"'{run}' is an experiment, which is only shown whole")
            return summarise_experiment(experiments.load(run))
        stored = anchored(store.run(run), anchor)
        if where:
            return summarise_part(store, stored, Where(where))
        return summarise(store, stored) if agent is None else agent_result(store, stored, agent)


def load_model(path: str | os.PathLike[str], *, mapped: bool = False) -> Model:
    """A model's file, or its name. With `mapped`, processes share one copy of each large array."""
    if not os.path.isfile(file := typed_path(path)):  # noqa: PTH113 - never raises
        folder, name = ModelFolder(find_project().home), os.fspath(path)
        if name in folder:
            file = folder.path(name)
        elif is_valid_name(name) and not file.suffix:
            raise unknown("model", name, folder.names())
    return models.load_model(file, mapped=mapped)


def anchored(run: Run, anchor: str | None) -> Run:
    return run if anchor is None else replace(run, anchor=run.entrant(anchor).label)


def export(run: str | None = None) -> Iterator[dict[str, Any]]:
    """Every game of a stored run, sorted by pairing and round."""
    with Store(find_project().home) as store:
        stored = store.run(run)
        for first, block in store.numbered_blocks(stored):
            for number, line in enumerate(block.lines(stored), first):
                yield {"number": number, **line}


def remove(name: str | os.PathLike[str], *, kind: Kind | None = None) -> Kind:
    """Delete a run, a model or an experiment, and say which. `kind` is needed if names clash."""
    name, home = os.fspath(name), find_project().home
    with Store(home) as store:
        found = kind_of(name, kind, store, home)
        if found == "model":
            ModelFolder(home).remove(name)
        elif found == "experiment":
            ExperimentFolder(home).remove(name)
        else:
            _remove_run(store, name, home)
    return found


def _remove_run(store: Store, name: str, home: Path) -> None:
    """A ladder's accounts and uploads go with it."""
    from arena.server.records import ladder_folder, serving  # Every match imports this module.

    if not (folder := ladder_folder(home, store.id_of(name))).exists():
        store.remove(name)
        return
    with serving(folder, name):
        store.remove(name)
    shutil.rmtree(folder, ignore_errors=True)


def kind_of(name: str, kind: Kind | None, store: Store, home: Path) -> Kind:
    """What `name` is the name of. `kind` rules out the others."""
    names: dict[Kind, list[str]] = {
        "run": store.names(),
        "model": ModelFolder(home).names(),
        "experiment": ExperimentFolder(home).names(),
    }
    allowed = {each: known for each, known in names.items() if kind in (None, each)}
    found = [each for each, known in allowed.items() if name in known]
    if not found:
        raise unknown(kind or "run or model", name, [n for ns in allowed.values() for n in ns])
    if len(found) > 1:
        both = " and ".join(map(with_article, found))
        raise InputError(f"'{name}' is both {both}; add --kind {' or --kind '.join(found)}")
    return found[0]
