"""The models behind a learner's bare name, since none plays untrained, and behind `MODEL@`."""

import json
from pathlib import Path
from typing import Any

from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.errors import InputError
from arena.loading.games import GameSource
from arena.loading.local_learners import LocalLearner, learner_of_model, named_learner
from arena.loading.names import Name
from arena.plugins.registry import registry
from arena.plugins.signatures import trainer_signature
from arena.plugins.specs import AgentSpec
from arena.store.model_folder import ModelFolder
from arena.store.models import SUFFIX, ModelInfo, describe_spaces, load_info, misfit
from arena.terminal import notice, shell_words

ALL = "all"
_QUICK_SEED = 0


def starter_path(spec: AgentSpec, game: Game) -> Path | None:
    """The model that the learner's plugin ships for this game, if one fits."""
    for name in filter(None, (game.name, game.rules.same_as)):
        path = spec.starters and spec.starters / f"{name}{SUFFIX}"
        if path and path.is_file() and not misfit(load_info(path), game):
            return path
    return None


def chosen_snapshots(models: ModelFolder, model: str, wanted: str) -> list[int]:
    """The steps that `MODEL@STEP` or `MODEL@all` means."""
    kept = models.snapshots(model)
    if not kept:
        raise InputError(f"the model '{model}' has no snapshots; a very large model keeps none")
    chosen = [steps for steps in kept if wanted in (ALL, str(steps))]
    if not chosen:
        known = ", ".join([*map(str, kept), f"or {ALL}"])
        raise InputError(f"the model '{model}' has no snapshot '{wanted}'; after the @ put {known}")
    return chosen


def learner_behind(name: Name, info: ModelInfo, home: Path) -> tuple[AgentSpec, Name]:
    """What trained the model `name`, and the options that are left for its agent."""
    if info.learner is None:
        return registry().agent(info.agent), name
    named, name = named_learner(name, info.learner)
    return named or learner_of_model(name.name, info.learner, home), name


def model_info(
    spec: AgentSpec,
    options: dict[str, Any],
    source: GameSource,
    game: Game,
    seed: int,
    command: str,
) -> ModelInfo:
    return ModelInfo(
        agent=spec.name,
        options=options,
        game=game.name,
        game_label=source.label,
        game_options=game.options,
        game_version=game.version,
        spaces=describe_spaces(game),
        opponent=None,
        seed=seed,
        command=command,
        learner=spec.code if isinstance(spec, LocalLearner) else None,
    )


def quick_model_path(
    spec: AgentSpec,
    typed: str,
    options: dict[str, Any],
    source: GameSource,
    game: Game,
    home: Path,
    jobs: int,
) -> Path:
    """A model from a short run of fixed seed and length, trained on first use."""
    key = text_key(spec.name, spec.version, json.dumps(options, sort_keys=True), source.key)
    path = home / "quick" / f"{key:016x}{SUFFIX}"
    if not path.is_file():
        from arena.training.loop import Budget, TrainingRun  # Most runs train nothing.

        steps = spec.load(spec.trainer).quick_steps
        notice(f"{typed} has no model for {source.label}, so it trains once for {steps:,} steps.")
        command = shell_words("arena", "train", source.label, typed, "--steps", str(steps))
        info = model_info(spec, options, source, game, _QUICK_SEED, command)
        training = TrainingRun(spec, game, info, jobs, opponent=None)
        training.run(Budget(steps=steps), f"Training {typed}")
        if training.interrupted:
            raise KeyboardInterrupt
        training.model.save(path)
    return path


def trainer_options(spec: AgentSpec, game: Game, name: Name) -> dict[str, Any]:
    """Every option of a learner: those in `name`, and for the rest what suits `game`."""
    signature = trainer_signature(spec)
    given = spec.load(spec.trainer).defaults(game) | name.options
    return signature.check(given, name.first, name.folder)
