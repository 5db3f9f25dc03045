"""`train --from`: the model whose weights a new one starts with."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from arena.errors import InputError, unknown
from arena.files import typed_path
from arena.loading.context import Context
from arena.loading.learners import ALL, chosen_snapshots
from arena.store.model_folder import ModelFolder
from arena.store.models import Model, load_model, spaces_misfit


def find_earlier_model(context: Context, typed: str) -> Model:
    """By its name, as `MODEL@STEP`, or by its file. Any game with the same spaces will do."""
    model = load_model(_path(typed, ModelFolder(context.project.home)))
    with starting_from(typed):
        if reason := spaces_misfit(model.info, context.game):
            raise InputError(reason)
        if array := model._nan_array():
            raise InputError(f"its array '{array}' holds a NaN")
    return model


@contextlib.contextmanager
def starting_from(typed: str | None) -> Iterator[None]:
    """Names the model in a refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot start from '{typed}': {error}") from error


def _path(typed: str, models: ModelFolder) -> Path:
    if typed in models:
        return models.path(typed)
    name, _, wanted = typed.rpartition("@")
    if name in models:
        if wanted == ALL:
            raise InputError(f"--from takes one snapshot, as in {name}@STEP")
        return models.snapshot_path(name, *chosen_snapshots(models, name, wanted))
    path = typed_path(typed)
    if not (path.suffix or os.path.isfile(path)):  # noqa: PTH113 - never raises
        raise unknown("model", name or typed, models.names())
    return path
