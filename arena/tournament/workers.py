"""A task is a block to be played: in this process, or by workers on this machine or others."""

import contextlib
import sys
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from arena.bots.agents import ProcessAgent
from arena.bots.judging import judge_rounds
from arena.bots.messages import FileUse
from arena.engine.agent import Agent, Limits
from arena.engine.compilation.kernels import working_clock
from arena.engine.referee import games_at_once, play_rounds
from arena.engine.rules import Array
from arena.errors import InputError, describe
from arena.loading.agents import LoadedAgents
from arena.loading.building import command_line
from arena.loading.games import GameSource
from arena.loading.recipes import Entrant
from arena.loading.watched_files import relative_to
from arena.processes import TaskPool
from arena.store.blocks import Block
from arena.store.run import Group
from arena.terminal import holding_notices
from arena.tournament.pool import LocalPool, cluster_pool

_ABSENCES = ("ModuleNotFoundError", "ImportError", "FileNotFoundError")
_loaded: dict[str, LoadedAgents] = {}
_checked: set[str] = set()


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
        if judged := loaded.game.rules._judged:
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


class Workers:
    """Somewhere else to play tasks."""

    def __init__(self, pool: TaskPool, broken: frozenset[str] | None = None) -> None:
        """On a cluster, `broken` labels the entrants that could not start on this machine."""
        self._pool = pool
        self._broken = broken

    @property
    def count(self) -> int:
        return self._pool.count

    def submit(self, task: Task) -> Future[Played]:
        return self._pool.submit(_play, task, self._broken)

    def submit_all(self, tasks: list[Task]) -> Future[list[Played]]:
        """For one worker to play in turn."""
        return self._pool.submit(_play_all, tasks, self._broken)

    def close(self) -> None:
        self._pool.close()


class LocalWorkers(Workers):
    def __init__(self, count: int, for_bots: bool = False) -> None:
        # A worker and its bots take turns, and waking a process on another core is slow.
        super().__init__(LocalPool(count, pinned=for_bots))


def join_cluster(
    address: str, source: GameSource, entrants: list[Entrant], broken: frozenset[str]
) -> Workers:
    advice = ". If an agent crashed it, --isolate turns that into a forfeit"
    return Workers(cluster_pool(address, [source, *entrants], advice), broken)


def loaded_in_worker(source: GameSource) -> LoadedAgents:
    """The game and its agents, which a pool's process keeps from one task to the next."""
    if source.key not in _loaded:
        _loaded[source.key] = LoadedAgents(source.load())
    return _loaded[source.key]


def unload_worker() -> None:
    while _loaded:
        _loaded.popitem()[1].close()


def _play(task: Task, broken: frozenset[str] | None) -> Played:
    loaded = loaded_in_worker(task.source)
    if broken is not None:
        _checked.update(broken)
        _check_entrants(loaded, task)
    with holding_notices() as notices:  # Or they would go unseen, or be printed by every worker.
        return replace(play_task(task, loaded), notices=notices)


def _play_all(tasks: list[Task], broken: frozenset[str] | None) -> list[Played]:
    return [_play(task, broken) for task in tasks]


def _check_entrants(loaded: LoadedAgents, task: Task) -> None:
    """An agent that starts on the user's machine must not forfeit for what this one lacks."""
    for entrant in task.entrants:
        if entrant.info.label not in _checked:
            problem = loaded.problem(entrant, task.limits)
            # A judged entrant that was built at home can fail here only for want of something.
            if problem and (loaded.game.rules._judged or problem.cause.startswith(_ABSENCES)):
                raise InputError(f"{entrant.info.label} cannot start there: {problem.cause}")
            _checked.add(entrant.info.label)
