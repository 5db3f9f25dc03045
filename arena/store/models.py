"""Trained models, and the folder that holds a user's own."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import ArenaError, InputError
from arena.files import typed_path
from arena.store.names import is_valid_name, numbered
from arena.store.tensors import checksum, load_tensors, save_tensors

SUFFIX = ".safetensors"


class Interval(pydantic.BaseModel, frozen=True):
    """One point of a learning curve. Results are wins, draws and losses."""

    steps: int
    seconds: float
    score: float
    """The mean score on validation seeds."""
    best: bool
    """Whether the model was replaced by these weights."""
    results: tuple[int, int, int] | None = None
    training_results: tuple[int, int, int] | None = None


class ModelInfo(pydantic.BaseModel, frozen=True):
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

    def save(self, path: Path) -> None:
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
    if info.spaces != describe_spaces(game):
        return (
            f"it was trained on {info.game_label} with {info.spaces}, not {describe_spaces(game)}"
        )
    return None


class ModelFolder:
    def __init__(self, home: Path) -> None:
        self._folder = home / "models"

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and is_valid_name(name) and self.path(name).is_file()

    def path(self, name: str) -> Path:
        return self._folder / f"{name}{SUFFIX}"

    def checkpoint_path(self, name: str) -> Path:
        return self._folder / f"{name}.checkpoint"

    def snapshot_path(self, name: str, steps: int) -> Path:
        return self._snapshot_folder(name) / f"{steps}{SUFFIX}"

    def snapshots(self, name: str) -> list[int]:
        """The steps at which the weights of a model's training run were kept, in order."""
        stems = (path.stem for path in self._snapshot_folder(name).glob(f"*{SUFFIX}"))
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def drop_snapshots(self, name: str, after: int) -> None:
        for steps in self.snapshots(name):
            if steps > after:
                self.snapshot_path(name, steps).unlink()

    def _snapshot_folder(self, name: str) -> Path:
        return self._folder / f"{name}.snapshots"

    def names(self) -> list[str]:
        """The latest comes last."""
        paths = sorted(self._folder.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
        return [path.stem for path in paths]

    def latest(self, agent: str, game: Game) -> str | None:
        for name in reversed(self.names()):
            try:
                info = load_info(self.path(name))
            except InputError:
                continue  # `arena list models` reports it.
            if info.agent == agent and misfit(info, game) is None:
                return name
        return None

    def claim(self, wanted: str | None, stem: str) -> str:
        """Reserve a name: `wanted`, unless another command has just taken it."""
        name = wanted or numbered(stem, self)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self.path(name).touch(exist_ok=False)
        except OSError as error:
            if name not in self:
                raise ArenaError(f"cannot write {self.path(name)}: {error.strerror}") from error
            return self.claim(None, wanted or stem)
        self.drop_snapshots(name, after=0)  # Left by a model whose file was deleted by hand.
        return name

    def remove(self, name: str) -> None:
        shutil.rmtree(self._snapshot_folder(name), ignore_errors=True)
        self.checkpoint_path(name).unlink(missing_ok=True)
        self.path(name).unlink()
