"""Builds the entrants' agents, and keeps the recently used ones loaded."""

import contextlib
import sys
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace

import psutil

from arena.bots.agents import ProcessAgent
from arena.bots.messages import FileUse
from arena.bots.python_bot import OptionsRefusal
from arena.engine.agent import Agent, Forfeit, Limits, as_forfeit, unavailable
from arena.engine.game import Game
from arena.engine.referee import LabelledAgent
from arena.errors import AgentUnavailable, ArenaError, InputError, describe
from arena.loading.recipes import Broken, BrokenRecipe, Entrant
from arena.loading.screening import screened
from arena.terminal import notice

AGENTS_KEPT = 22
"""Bounds a worker's memory and its bots' processes, however many agents enter."""
_LOADED_AT_ONCE = 3
_SPARE_BYTES = 2**30

_Key = tuple[str, str, Limits, int]


class LoadedAgents:
    def __init__(self, game: Game) -> None:
        self.refused: dict[str, Forfeit] = {}
        """By label, why `admit` found an entrant unable to start."""
        self.opened: dict[str, list[FileUse]] = {}
        """By label, the files that `admit` saw a bot open."""
        self.game = game
        self._agents: OrderedDict[_Key, Agent] = OrderedDict()
        self._broken: dict[_Key, Agent] = {}

    def seated(self, entrants: Sequence[Entrant], limits: Limits) -> list[LabelledAgent]:
        """An agent for each seat, so that two seats of one entrant share no process or secret."""
        labels = [entrant.info.label for entrant in entrants]
        return [
            LabelledAgent(labels[seat], self.agent(each, limits, labels[:seat].count(labels[seat])))
            for seat, each in enumerate(entrants)
        ]

    def agent(self, entrant: Entrant, limits: Limits, copy: int = 0) -> Agent:
        key = _key(entrant, limits, copy)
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
        if limits.sandbox:
            entrants = [screened(entrant, entrants, self.game) for entrant in entrants]
        admitted = []
        for index, entrant in enumerate(entrants):
            for coming in entrants[index : index + _LOADED_AT_ONCE]:
                self._launch(coming, limits)
            admitted.append(self._admit(entrant, limits))
        return admitted

    def _launch(self, entrant: Entrant, limits: Limits) -> None:
        agent = None if entrant.recipe.in_process else self.agent(entrant, limits)
        if isinstance(agent, ProcessAgent):
            with contextlib.suppress(Forfeit):  # It will be raised again, and reported then.
                agent.launch()

    def _admit(self, entrant: Entrant, limits: Limits) -> Entrant:
        label = entrant.info.label
        problem = self.problem(entrant, limits)
        agent = self.agent(entrant, limits)
        for warning in agent.warnings if isinstance(agent, ProcessAgent) else ():
            notice(f"{label}: {warning}")
        self.opened[label] = agent.take_files() if isinstance(agent, ProcessAgent) else []
        if problem is None:
            return entrant
        notice(f"{label} cannot start, and will forfeit its games: {problem.cause}")
        self.refused[label] = problem
        if not isinstance(agent, ProcessAgent):
            return entrant
        # Or every worker would wait out the same hanging import.
        recipe = BrokenRecipe(problem.reason, problem.detail, agent.take_log())
        del self._agents[_key(entrant, limits)]
        return replace(entrant, recipe=recipe)

    def problem(self, entrant: Entrant, limits: Limits) -> Forfeit | None:
        """Load an agent, and say why it will forfeit if it cannot start."""
        with contextlib.redirect_stdout(sys.stderr):
            try:
                self.agent(entrant, limits).prepare()
            except AgentUnavailable as error:
                raise unavailable(entrant.info.label, error) from error
            except OptionsRefusal as error:
                raise InputError(f"cannot enter {entrant.info.spec}: {error.detail}") from error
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
        fewest = max(_LOADED_AT_ONCE, self.game.players)
        scarce = count >= fewest and psutil.virtual_memory().available < _SPARE_BYTES
        return scarce or count >= AGENTS_KEPT

    def _unload_oldest(self) -> None:
        key, agent = self._agents.popitem(last=False)
        _close(agent)
        if isinstance(agent, Broken) or (isinstance(agent, ProcessAgent) and agent.start_failure):
            self._broken[key] = agent  # It holds no process, and remembers why it failed.

    def _build(self, entrant: Entrant, limits: Limits) -> Agent:
        try:
            entrant = screened(entrant, (), self.game) if limits.sandbox else entrant
            agent = entrant.recipe.build(self.game, limits)
            if not isinstance(agent, Agent):
                raise TypeError(f"{entrant.info.spec} is not an arena.Agent")
        except ArenaError:
            raise
        except (Exception, SystemExit) as error:
            return Broken(as_forfeit(error))
        return agent


def _key(entrant: Entrant, limits: Limits, copy: int = 0) -> _Key:
    """Not the entrant's own key, which is settled only once it has been loaded."""
    return entrant.info.label, entrant.info.spec, limits, copy


def _close(agent: Agent) -> None:
    try:
        agent.close()
    except Exception as error:
        notice(f"{type(agent).__name__}.close() raised {describe(error)}")
