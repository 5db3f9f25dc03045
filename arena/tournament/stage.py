"""Plays one task at a time, keeping the game and recently used agents loaded."""

import contextlib
import sys
from collections import OrderedDict
from dataclasses import dataclass, replace

import psutil

from arena.bots.hosted import HostedAgent
from arena.engine.agent import Agent, Forfeit
from arena.engine.game import Game
from arena.engine.kernels import working_clock
from arena.engine.rules import Array
from arena.errors import ArenaError, describe
from arena.project.games import GameSource
from arena.referee.referee import Player, as_forfeit, play_rounds
from arena.roster.recipes import Broken, BrokenRecipe, Entrant
from arena.store.blocks import Block
from arena.store.run import Limits, Pairing
from arena.terminal import notice
from arena.tournament.trial import first_block_size

AGENTS_KEPT = 22
"""Bounds a worker's memory and its bots' processes, however many agents enter."""
_LOADED_AT_ONCE = 3
_SPARE_BYTES = 2**30


@dataclass(frozen=True)
class Task:
    """Some rounds of one pairing, with all that another machine would need to play them."""

    source: GameSource
    pairing: Pairing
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


class Stage:
    def __init__(self, game: Game) -> None:
        self.refused: set[str] = set()
        """The keys of the entrants that `admit` found unable to start."""
        self._game = game
        self._agents: OrderedDict[tuple[str, Limits], Agent] = OrderedDict()
        self._broken: dict[tuple[str, Limits], Agent] = {}

    def play(self, task: Task) -> Played:
        # An agent or a game that prints must not corrupt the results on standard output.
        with contextlib.redirect_stdout(sys.stderr):
            players = [Player(e.info.label, self.agent(e, task.limits)) for e in task.entrants]
            started = working_clock()
            games = play_rounds(self._game, players, task.seed, task.rounds, task.openings)
        seconds = working_clock() - started
        logs = {
            entrant.info.key: log
            for entrant, player in zip(task.entrants, players, strict=True)
            if (log := _log_of(player.agent))
        }
        return Played(Block(task.pairing, task.rounds, games), seconds, logs)

    def first_block_size(self, entrant: Entrant, limits: Limits, max_moves: int) -> int:
        if not entrant.recipe.in_process:
            return 1
        with contextlib.redirect_stdout(sys.stderr):
            return first_block_size(self._game, self.agent(entrant, limits), max_moves)

    def agent(self, entrant: Entrant, limits: Limits) -> Agent:
        key = entrant.info.key, limits
        if key in self._broken:
            return self._broken[key]
        if key not in self._agents:
            while self._is_full():
                self._unload_oldest()
            self._agents[key] = self._build(entrant, limits)
        self._agents.move_to_end(key)
        return self._agents[key]

    def admit(self, entrants: list[Entrant], limits: Limits, isolate: bool) -> list[Entrant]:
        """Load each agent before the first game, and name those that cannot start."""
        entrants = [entrant.isolated() if isolate else entrant for entrant in entrants]
        admitted = []
        for index, entrant in enumerate(entrants):
            for coming in entrants[index : index + _LOADED_AT_ONCE]:
                self._launch(coming, limits)
            admitted.append(self._admit(entrant, limits))
        return admitted

    def _launch(self, entrant: Entrant, limits: Limits) -> None:
        agent = None if entrant.recipe.in_process else self.agent(entrant, limits)
        if isinstance(agent, HostedAgent):
            with contextlib.suppress(Forfeit):  # It will be raised again, and reported then.
                agent.launch()

    def _admit(self, entrant: Entrant, limits: Limits) -> Entrant:
        label = entrant.info.label
        problem = self.problem(entrant, limits)
        agent = self.agent(entrant, limits)
        for warning in agent.warnings if isinstance(agent, HostedAgent) else ():
            notice(f"{label}: {warning}")
        if problem is None:
            return entrant
        notice(f"{label} cannot start, and will forfeit its games: {problem.cause}")
        self.refused.add(entrant.info.key)
        if not isinstance(agent, HostedAgent):
            return entrant
        # Or every worker would wait out the same hanging import.
        recipe = BrokenRecipe(problem.reason, problem.detail, agent.take_log())
        del self._agents[entrant.info.key, limits]
        return replace(entrant, recipe=recipe)

    def problem(self, entrant: Entrant, limits: Limits) -> Forfeit | None:
        """Load an agent, and say why it will forfeit if it cannot start."""
        with contextlib.redirect_stdout(sys.stderr):
            agent = self.agent(entrant, limits)
            try:
                agent.prepare()
            except ArenaError:
                raise
            except (Exception, SystemExit) as error:
                return as_forfeit(error)
        return None

    def close(self) -> None:
        while self._agents:
            _close(self._agents.popitem()[1])

    def _is_full(self) -> bool:
        """Fewer are kept when the machine is short of memory."""
        count = len(self._agents)
        scarce = count >= _LOADED_AT_ONCE and psutil.virtual_memory().available < _SPARE_BYTES
        return scarce or count >= AGENTS_KEPT

    def _unload_oldest(self) -> None:
        key, agent = self._agents.popitem(last=False)
        _close(agent)
        if isinstance(agent, Broken) or (isinstance(agent, HostedAgent) and agent.hopeless):
            self._broken[key] = agent  # It holds no process, and remembers why it failed.

    def _build(self, entrant: Entrant, limits: Limits) -> Agent:
        try:
            agent = entrant.recipe.build(self._game, limits)
            if not isinstance(agent, Agent):
                raise TypeError(f"{entrant.info.spec} is not an arena.Agent")
        except ArenaError:
            raise
        except (Exception, SystemExit) as error:
            return Broken(as_forfeit(error))
        return agent


def _log_of(agent: Agent) -> str:
    """Its games are over by now, so a fault here or in `_close` costs nobody anything."""
    try:
        return str(agent.take_log() or "")
    except Exception as error:
        return f"take_log() raised {describe(error)}\n"


def _close(agent: Agent) -> None:
    try:
        agent.close()
    except Exception as error:
        notice(f"{type(agent).__name__}.close() raised {describe(error)}")
