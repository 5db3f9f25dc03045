"""Turns what the user typed into labelled entrants."""

import glob
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from arena.bots.messages import LocalAdapter
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.errors import ArenaError, InputError, unknown
from arena.files import typed_path
from arena.loading.bot_folders import remedy_for, runs_own_bots
from arena.loading.bots import BotFinder, FoundBot, names_bots
from arena.loading.config import Project
from arena.loading.games import GameSource
from arena.loading.learners import (
    ALL,
    chosen_snapshots,
    learner_behind,
    quick_model_path,
    starter_path,
    trainer_options,
)
from arena.loading.names import COMMAND, Name, parse_name, split_label
from arena.loading.programs import find_program
from arena.loading.recipes import (
    Entrant,
    GameAgentRecipe,
    ObjectRecipe,
    PluginRecipe,
    Recipe,
    object_identity,
)
from arena.loading.sources import bundle
from arena.plugins.registry import registry
from arena.plugins.signatures import agent_signature, trainer_signature
from arena.plugins.specs import AgentSpec, Trait
from arena.store.model_folder import ModelFolder
from arena.store.models import SUFFIX, load_model, misfit
from arena.store.run import EntrantVersion, StoredTraining
from arena.terminal import notice

AgentLike: TypeAlias = str | os.PathLike[str] | Callable[..., Any]
"""A name or a path, a `choose` function, or an `Agent` subclass."""
Agents: TypeAlias = Iterable[AgentLike] | Mapping[str, AgentLike]

RESERVED = ("self", "pool")
_SNAPSHOT = "a snapshot"
_TRAITS: dict[Trait, tuple[Callable[[Game], bool], str]] = {
    "one-player": (lambda game: game.players == 1, "a one-player game"),
    "two-player": (lambda game: game.group_size == 2, "a two-player game"),
    "discrete": (lambda game: game.discrete, "discrete actions"),
    "continuous": (lambda game: not (game.discrete or game.rules.json), "continuous actions"),
    "copyable": (lambda game: game.rules.copyable, "a game that hands out copies of its state"),
    "deterministic": (lambda game: not game.chance, "a game without chance"),
    "perfect-information": (
        lambda game: game.perfect_information,
        "a game without secrets or simultaneous moves",
    ),
    "simultaneous": (
        lambda game: game.rules.simultaneous and game.players > 1,
        "a game with several seats that move at once",
    ),
    "json": (lambda game: game.rules.json, "a game whose observations and actions are JSON"),
}


@dataclass(frozen=True)
class Roster:
    source: GameSource
    game: Game
    project: Project
    jobs: int
    adapter: LocalAdapter | None = None

    def entrants(self, agents: Agents, folder: Path = Path()) -> list[Entrant]:
        """`agents` with distinct labels. Their paths are relative to `folder`."""
        if isinstance(agents, Mapping):
            labelled = list(agents.items())
        else:
            labelled = [(None, each) for agent in agents for each in _expanded(agent, folder)]
        resolved = [list(self._resolve(label, agent, folder)) for label, agent in labelled]
        return distinct(_without_repeats(resolved))

    def single(self, agent: AgentLike, wanted_by: str, folder: Path = Path()) -> Entrant:
        """Refuses a name that stands for several, such as a folder of bots."""
        entrant, *others = self.entrants([agent], folder)
        if others:
            raise InputError(f"{wanted_by} takes one agent, but {agent} holds {len(others) + 1}")
        return entrant

    def seated(
        self, agent: Iterable[AgentLike] | AgentLike, opponent: AgentLike | None
    ) -> list[Entrant]:
        """A lone agent plays against copies of itself."""
        entrants = self.entrants([*as_list(agent), *([] if opponent is None else [opponent])])
        return distinct(entrants * self.game.group_size) if len(entrants) == 1 else entrants

    def everyone(self) -> list[str]:
        """Every installed agent that can play this game with no training, and has not opted out."""
        names = [spec.name for _, spec in registry().agents]
        ready = list(self.game.rules.agents)
        for _, spec in registry().agents:
            if names.count(spec.name) > 1:
                notice(f"Left out {spec.name}: two plugins offer it; see `arena list plugins`.")
            elif not obstacle(spec, self.game) and not spec.missing() and self._is_ready(spec):
                ready.append(spec.name)
        return ready

    def _is_ready(self, spec: AgentSpec) -> bool:
        if not spec.default_field or spec.name in ModelFolder(self.project.home):
            return False
        try:
            if spec.trainer:
                return starter_path(spec, self.game) is not None
            agent_signature(spec).check({})
        except ArenaError as error:
            # An option that it needs is no fault, but a damaged starter model is.
            if spec.trainer or not isinstance(error, InputError):
                notice(f"Left out {spec.name}: {error}.")
            return False
        return True

    def _resolve(self, label: str | None, agent: AgentLike, folder: Path) -> Iterator[Entrant]:
        if callable(agent):
            if self.game.rules._judged:
                raise InputError(f"{self.game.name} runs commands and files, and not {agent!r}")
            yield _from_object(label, agent)
            return
        if not isinstance(agent, str | os.PathLike):
            raise InputError(f"{agent!r} is not an agent's name, a function or an Agent subclass")
        typed_label, text = split_label(os.fspath(agent), folder)
        label = label or typed_label
        typed = parse_name(text, folder)
        name = self.project.expand(typed, self.project.agents)
        models = ModelFolder(self.project.home)
        if name.name in RESERVED:
            raise InputError(f"'{name.name}' is only for `arena train --opponent`")
        if name.name == COMMAND:
            if name.options:
                raise InputError(f"{typed.name} is a program, and takes no options")
            yield _from_bot(label, find_program(text, name))
        elif name.name in self.game.rules.agents:
            if name.first or name.options:
                raise InputError(f"{name.name} takes no options")
            yield _entrant(label or text, text, GameAgentRecipe(name.name), name.name)
        elif name.name in models:
            if registry().has_agent(name.name):  # It was installed after the model was saved.
                notice(f"{name.name} is your model, and not the agent that now has that name.")
            yield self._from_model(label or text, text, name, models.path(name.name))
        elif registry().has_agent(name.name):
            yield self._from_plugin(label or text, text, name, registry().agent(name.name))
        elif name.name.rpartition("@")[0] in models:
            yield from self._from_snapshots(label, text, name, models)
        elif name.name.endswith(SUFFIX):
            yield self._from_model(label or text, text, name, name.path)
        elif names_bots(name, self.game):
            bots = BotFinder(self.game, self.adapter).find(name)
            if label and len(bots) > 1:
                raise InputError(f"the label '{label}' cannot name all {len(bots)} bots in {text}")
            is_alias = (typed.name if typed.options else text) in self.project.agents
            alias = text if is_alias and len(bots) == 1 else None
            yield from (_from_bot(label or alias, bot) for bot in bots)
        else:
            if "@" in name.name:
                raise unknown("model", name.name.rpartition("@")[0], models.names())
            if os.path.isfile(f"{name.path}.py"):  # noqa: PTH113 - never raises
                raise InputError(f"unknown agent '{name.name}'; did you mean '{name.name}.py'?")
            if name.path.suffix and os.path.isfile(name.path):  # noqa: PTH113
                raise InputError(f"{name.name} is not a .py file; {remedy_for(name.name)}")
            if runs_own_bots(self.game):
                known = [*self.game.rules.agents, *self.project.agents]
                raise unknown("agent or file", name.name, known, f"for {self.source.label}")
            registry().agent(name.name, [*self.project.agents, *models.names()])

    def _from_plugin(self, label: str, text: str, name: Name, spec: AgentSpec) -> Entrant:
        check_suitable(spec, self.game)
        player = agent_signature(spec)
        if spec.trainer is None:
            options = name.checked_options(player)
            return _entrant(label, text, PluginRecipe(spec, options), _identity(spec, options))

        to_play = {key: value for key, value in name.options.items() if key in player.names}
        to_train = {key: value for key, value in name.options.items() if key not in to_play}
        if not to_train and name.first is None and (path := starter_path(spec, self.game)):
            kind = "the starter model"
        else:
            trainee = replace(name, options=to_train).settled(trainer_signature(spec))
            options = trainer_options(spec, self.game, trainee)
            player.check(to_play, folder=name.folder)  # Before the wait, not after it.
            place = self.source, self.game, self.project.home, self.jobs
            path, kind = quick_model_path(spec, text, options, *place), "a quickly trained model"
        latest = ModelFolder(self.project.home).latest(spec.name, self.game)
        own = f"Your own latest is {latest}." if latest else "For your own, see `arena train`."
        notice(f"{text} plays {kind}. {own}")
        return self._from_model(
            label, text, Name(name.name, None, to_play, name.folder), path, kind
        )

    def _from_snapshots(
        self, label: str | None, text: str, name: Name, models: ModelFolder
    ) -> Iterator[Entrant]:
        model, _, wanted = name.name.rpartition("@")
        chosen = chosen_snapshots(models, model, wanted)
        if label and len(chosen) > 1:
            raise InputError(f"the label '{label}' cannot name all {len(chosen)} snapshots")
        for steps in chosen:
            spec = text.replace(f"{model}@{ALL}", f"{model}@{steps}", 1)
            path = models.snapshot_path(model, steps)
            yield self._from_model(label or spec, spec, replace(name, name=model), path, _SNAPSHOT)

    def _from_model(
        self, label: str, text: str, name: Name, path: Path, kind: str = "a model"
    ) -> Entrant:
        model = load_model(path, mapped=True)
        if array := model._nan_array():
            raise InputError(f"the model {name.name} cannot play: its array '{array}' holds a NaN")
        if reason := misfit(model.info, self.game):
            raise InputError(f"the model {name.name} cannot play {self.source.label}: {reason}")
        if model.info.game == self.game.name and model.info.game_options != self.game.options:
            notice(f"{text} was trained on {model.info.game_label}, whose options differ.")
        if model.info.game == self.game.name and model.info.game_version != self.game.version:
            notice(f"{text} was trained under another version of the rules of {self.game.name}.")
        spec, name = learner_behind(name, model.info, self.project.home)
        options = name.checked_options(agent_signature(spec))
        recipe = PluginRecipe(spec, options, model._content_hash, files=bundle(path))
        origin = f"{kind}, after {model.info.steps:,} steps of: {model.info.command}"
        training = StoredTraining(
            model=name.name,
            steps=model.info.steps,
            snapshot=kind == _SNAPSHOT,
            curve=model.info.curve,
        )
        identity = _identity(spec, options) + model._content_hash
        return _entrant(label, text, recipe, identity, origin=origin, training=training)


def as_list(agents: Iterable[AgentLike] | AgentLike) -> list[AgentLike]:
    if isinstance(agents, Iterable) and not isinstance(agents, str | os.PathLike):
        return list(agents)
    return [agents]


def _expanded(agent: AgentLike, folder: Path) -> list[AgentLike]:
    """The files that match `bots/*.py`, which only a Unix shell expands by itself."""
    if not isinstance(agent, str) or not {"*", "?"} & {*agent} or os.path.lexists(folder / agent):
        return [agent]
    pattern = str(typed_path(agent)).replace("[", "[[]")
    return [*sorted(glob.glob(pattern, root_dir=folder))] or [agent]  # noqa: PTH207


def _without_repeats(resolved: list[list[Entrant]]) -> list[Entrant]:
    """A bot that is named on its own does not also enter by its folder."""

    def file_of(entrant: Entrant) -> tuple[str, Path] | None:
        files = entrant.recipe.files
        return (entrant.info.label, files.main.resolve()) if files else None

    named = {file_of(each[0]) for each in resolved if len(each) == 1} - {None}
    return [e for each in resolved for e in each if len(each) == 1 or file_of(e) not in named]


def distinct(entrants: Iterable[Entrant]) -> list[Entrant]:
    found: dict[str, Entrant] = {}
    for entrant in entrants:
        label = stem = entrant.info.label
        if label in RESERVED:
            raise InputError(f"'{label}' is reserved, and cannot label an agent")
        copies = 1
        while label in found:
            copies += 1
            label = f"{stem}#{copies}"
        found[label] = entrant.labelled(label)
    return list(found.values())


def _from_bot(label: str | None, bot: FoundBot) -> Entrant:
    # A student's choice of file name must not stop the league.
    own_label = f"{bot.label}.py" if bot.label in RESERVED else bot.label
    facts = bot.spec, bot.recipe, bot.description, bot.identity
    return _entrant(label or own_label, *facts, student=bot.student)


def _from_object(label: str | None, target: Callable[..., Any]) -> Entrant:
    name = getattr(target, "__name__", type(target).__name__)
    return _entrant(label or name, name, ObjectRecipe(target), object_identity(target))


def _identity(spec: AgentSpec, options: Mapping[str, Any]) -> str:
    return json.dumps([spec.name, spec.version, options], sort_keys=True)


def _entrant(
    label: str, text: str, recipe: Recipe, description: str, identity: str = "", **facts: Any
) -> Entrant:
    content_hash, identity = (
        f"{text_key(each):016x}" for each in (description, identity or description)
    )
    info = EntrantVersion(
        label=label, spec=text, content_hash=content_hash, identity=identity, **facts
    )
    return Entrant(info, recipe)


def obstacle(spec: AgentSpec, game: Game) -> str | None:
    """Why `spec` cannot play `game`, if it cannot."""
    if spec.games is not None and game.name not in spec.games:
        return f"it plays only {', '.join(spec.games)}"
    if game.rules._judged:
        return "its judge runs only commands and files"
    if game.rules.json and "json" not in spec.needs:
        own = f"; the game's own agents are {', '.join(game.rules.agents)}"
        return f"it needs observations that are arrays{own * bool(game.rules.agents)}"
    for trait in spec.needs:
        if trait not in _TRAITS:
            return f"it needs '{trait}', which is not a trait that arena knows"
        holds, wanted = _TRAITS[trait]
        if not holds(game):
            return f"it needs {wanted}"
    return None


def check_suitable(spec: AgentSpec, game: Game) -> None:
    if reason := obstacle(spec, game):
        raise InputError(f"{spec.name} cannot play {game.name}: {reason}")
