"""A task is a block to be played: in this process, or by workers on this machine or others."""

import contextlib
import os
import sys
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Protocol

from arena.bots.agents import ProcessAgent
from arena.bots.judging import judge_rounds
from arena.bots.messages import FileUse
from arena.engine.agent import Agent, Limits
from arena.engine.compilation.kernels import working_clock
from arena.engine.referee import games_at_once, play_rounds
from arena.engine.rules import Array
from arena.errors import describe
from arena.loading.agents import LoadedAgents
from arena.loading.building import command_line
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.loading.watched_files import relative_to
from arena.processes import ONE_THREAD, collect_seldom, follow_parent, process_pool
from arena.store.blocks import Block
from arena.store.run import Group
from arena.terminal import holding_notices

_loaded: dict[str, LoadedAgents] = {}


@dataclass(frozen=True)
class Task:
    """Some rounds of one group, with all that another machine would need to play them."""

    source: GameSource
    group: Group
    entrants: tuple[Entrant, ...]
    limits: Limits
    seed: int
    rounds: range
    openings: Array


@dataclass(frozen=True)
class Played:
    block: Block
    seconds: float
    logs: dict[str, str]
    """New output, by entrant key."""
    files: dict[str, list[FileUse]]
    """By label, the files that each entrant has newly been seen to open."""
    batched: bool
    """Whether its agents can take several games at once."""
    notices: dict[str, str] = field(default_factory=dict)
    """By topic, what a worker has to tell the user."""


def play_task(task: Task, loaded: LoadedAgents) -> Played:
    # An agent or a game that prints must not corrupt the results on standard output.
    with contextlib.redirect_stdout(sys.stderr):
        entrants = task.entrants * (loaded.game.players // len(task.entrants))
        seated = loaded.seated(entrants, task.limits)
        started = working_clock()
        if judged := loaded.game.rules.judged:
            idle = command_line(
                [sys.executable, "-c", "pass"], judged.folder, judged.folder, "idle"
            )
            agents = [each.agent for each in seated]
            games = judge_rounds(loaded.game, agents, task.seed, task.rounds, idle)
        else:
            games = play_rounds(loaded.game, seated, task.seed, task.rounds, task.openings)
    seconds = working_clock() - started
    logs: dict[str, str] = {}
    files: dict[str, list[FileUse]] = {}
    for entrant, each in zip(entrants, seated, strict=True):
        if log := _log_of(each.agent):
            logs[entrant.info.key] = logs.get(entrant.info.key, "") + log
        files.setdefault(each.label, []).extend(_files_of(entrant, each.agent))
    batched = games_at_once(loaded.game, [each.agent for each in seated]) > 1
    return Played(Block(task.group, task.rounds, games), seconds, logs, files, batched)


def play_for_parent(task: Task, loaded: LoadedAgents) -> Played:
    """In a worker, whose notices would otherwise go unseen, or be printed by every worker."""
    with holding_notices() as notices:
        return replace(play_task(task, loaded), notices=notices)


def _files_of(entrant: Entrant, agent: Agent) -> list[FileUse]:
    if isinstance(agent, ProcessAgent) and entrant.recipe.files:
        return relative_to(entrant.recipe.files.root, agent.take_files())
    return []


def _log_of(agent: Agent) -> str:
    """Its games are over by now, so a fault here costs nobody anything."""
    try:
        return str(agent.take_log() or "")
    except Exception as error:
        return f"take_log() raised {describe(error)}\n"


class Workers(Protocol):
    """Somewhere else to play tasks."""

    @property
    def count(self) -> int:
        """How many tasks can play at once. Asked often, and may raise if the workers are lost."""

    def submit(self, task: Task) -> Future[Played]: ...

    def close(self) -> None:
        """Abandon unfinished tasks, and leave no process behind."""


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._executor = process_pool(
            count, initializer=_begin, initargs=(os.getpid(),), env=ONE_THREAD
        )

    def submit(self, task: Task) -> Future[Played]:
        future: Future[Played] = self._executor.submit(_play, task)
        return future

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _begin(parent_id: int) -> None:
    collect_seldom()
    follow_parent(parent_id)


def _play(task: Task) -> Played:
    if task.source.key not in _loaded:
        _loaded[task.source.key] = LoadedAgents(task.source.load())
    return play_for_parent(task, _loaded[task.source.key])
