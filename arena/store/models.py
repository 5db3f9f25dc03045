"""A trained model, and its file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import ArenaError, InputError
from arena.files import typed_path
from arena.store.tensors import checksum, load_tensors, save_tensors

SUFFIX = ".safetensors"


class Interval(pydantic.BaseModel, frozen=True, defer_build=True):
    """One point of a learning curve. Results are wins, draws and losses."""

    steps: int
    seconds: float
    score: float | None
    """The mean score on validation seeds. None if no game ended in the time allowed."""
    best: bool
    """Whether the model was replaced by these weights."""
    results: tuple[int, int, int] | None = None
    training_results: tuple[int, int, int] | None = None
    metrics: dict[str, float] = pydantic.Field({}, exclude_if=lambda metrics: not metrics)
    """The trainer's own, without any that were not finite."""


class LearnerCode(pydantic.BaseModel, frozen=True, defer_build=True):
    """Where a learner that is not installed was defined: in a `file`, or else in a `module`."""

    file: str | None = None
    module: str | None = None
    trainer: str
    digest: str = pydantic.Field(pattern=r"^[0-9a-f]+$")
    data: dict[str, str] = {}
    """By path, the hash of each other file that it read as it started."""


class ModelInfo(pydantic.BaseModel, frozen=True, defer_build=True):
    agent: str
    options: dict[str, Any]
    game: str
    game_label: str
    game_options: dict[str, Any]
    game_version: str
    spaces: str
    opponent: str | None
    seed: int
    command: str
    steps: int = 0
    """How far training had come when these weights were taken."""
    curve: list[Interval] = []
    learner: LearnerCode | None = pydantic.Field(None, exclude_if=lambda code: code is None)
    started_from: str | None = pydantic.Field(default=None, exclude_if=lambda name: name is None)
    """The model whose weights it began with, as typed."""

    @property
    def score(self) -> float | None:
        """These weights' score on validation seeds."""
        return next((each.score for each in reversed(self.curve) if each.best), None)


@dataclass(frozen=True)
class Model:
    """What training leaves: named arrays, preprocessing included, and their origin."""

    weights: dict[str, Array]
    info: ModelInfo

    @property
    def options(self) -> dict[str, Any]:
        """The options that it was trained with."""
        return self.info.options

    @property
    def _content_hash(self) -> str:
        return checksum(self.weights, json.dumps([self.info.agent, self.options], sort_keys=True))

    @property
    def _bytes(self) -> int:
        return sum(array.nbytes for array in self.weights.values())

    def _nan_array(self) -> str | None:
        """The name of an array that holds a NaN, which `min` passes on without a copy."""
        floats = ((n, each) for n, each in self.weights.items() if each.dtype.kind == "f")
        return next((name for name, each in floats if np.isnan(each.min(initial=0))), None)

    def save(self, path: Path) -> None:
        if name := self._nan_array():
            raise ArenaError(f"cannot save {path}: its array '{name}' holds a NaN")
        save_tensors(path, self.weights, self.info.model_dump(mode="json"))


def load_model(path: str | os.PathLike[str], *, mapped: bool = False) -> Model:
    """With `mapped`, processes share one copy of each large array."""
    file = typed_path(path)
    weights, facts = load_tensors(file, mapped=mapped)
    return Model(weights, _info(file, facts))


def load_info(path: Path) -> ModelInfo:
    """Quick, since it reads no weights and so checks no checksum."""
    return _info(path, load_tensors(path, with_arrays=False)[1])


def _info(path: Path, facts: dict[str, Any]) -> ModelInfo:
    try:
        return ModelInfo.model_validate(facts)
    except pydantic.ValidationError as error:
        raise InputError(f"{path} is damaged or is not a model") from error


def describe_spaces(game: Game) -> str:
    actions = game.action_count or game.rules.actions.shape
    return f"observations {game.rules.observation.shape} and actions {actions}"


def misfit(info: ModelInfo, game: Game) -> str | None:
    """Why a model cannot play `game`, if it cannot."""
    if info.game not in (game.name, game.rules.same_as):
        return f"it was trained on {info.game_label}"
    return spaces_misfit(info, game)


def spaces_misfit(info: ModelInfo, game: Game) -> str | None:
    if info.spaces != describe_spaces(game):
        return (
            f"it was trained on {info.game_label} with {info.spaces}, not {describe_spaces(game)}"
        )
    return None
