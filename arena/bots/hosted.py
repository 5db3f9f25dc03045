"""The referee's side of any bot: starting it, timing it, and starting it again."""

import os
import sys
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.bots.groups import ONE_THREAD, Launch
from arena.bots.meters import Clock
from arena.bots.output import Log, Reply
from arena.bots.process import BotProcess
from arena.engine.agent import Agent, Forfeit
from arena.engine.game import Game
from arena.engine.table import Batch
from arena.store.run import Limits
from arena.terminal import notice_once

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", **ONE_THREAD}


class HostedAgent(Agent):
    """An agent in a process of its own, which lives from game to game until something kills it."""

    batch_size = 1

    def __init__(
        self, game: Game, limits: Limits, command: Sequence[str], folder: Path | None
    ) -> None:
        super().__init__(game)
        self.limits = limits
        self.warnings: list[str] = []
        """What its author should hear before the first game."""
        self.hopeless: Forfeit | None = None
        """Why it cannot start, once it is clear that trying again would only waste time."""
        self._launch = Launch(command, folder, _environment())
        self._log = Log()
        self._process: BotProcess | None = None
        self._loaded = self._has_started = self._in_new_game = False
        bank = f" and its bank of {limits.time_bank:g} s" if limits.time_bank else ""
        self._too_slow = f"did not move within {limits.move_time:g} s{bank}"
        self._bank = limits.time_bank

    @abstractmethod
    def greeting(self) -> bytes:
        """The first thing that a new process is sent."""

    @abstractmethod
    def await_loading(self, process: BotProcess, clock: Clock) -> None: ...

    @abstractmethod
    def begin_game(self, process: BotProcess, clock: Clock) -> None: ...

    @abstractmethod
    def ask(self, process: BotProcess, batch: Batch, clock: Clock) -> Any:
        """The bot's action, unchecked."""

    def prepare(self) -> None:
        if self.hopeless:
            raise Forfeit(self.hopeless.reason, self.hopeless.detail)
        self._bank = self.limits.time_bank
        clock = self.loading_clock()
        try:
            process = self.launch()
            if not self._loaded:
                self.await_loading(process, clock)
                self._loaded = True
            if not self._in_new_game:
                self.begin_game(process, clock)
        except Forfeit as forfeit:
            self.close()
            if forfeit.reason == "timeout" or not self._has_started:
                self.hopeless = forfeit
            raise
        self._has_started = self._in_new_game = True

    def act(self, batch: Batch) -> list[Any]:
        if len(batch) > 1:
            raise ValueError("a bot in its own process plays one game at a time")
        if self._process is None or not (self._process.alive and self._loaded):
            self.prepare()
        assert self._process is not None
        self._in_new_game = False
        clock = Clock(self.limits.move_time + self._bank, self._too_slow)
        try:
            action = self.ask(self._process, batch, clock)
        except Forfeit as forfeit:
            if forfeit.reason == "memory":
                self.close()
            raise
        self._bank = max(0, min(self._bank, clock.left))
        return [action]

    def loading_clock(self) -> Clock:
        seconds = self.limits.load_time
        return Clock(seconds, f"did not finish loading within {seconds:g} s")

    def take_log(self) -> str:
        if self._process and self._process.alive and self._loaded:
            self._process.catch_up()
        return self._log.take()

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def launch(self) -> BotProcess:
        """The living process, or else a new one, which is left to load."""
        if self._process and self._process.alive and self._loaded:
            self._process.catch_up()
        if self._process is None or not self._process.alive:
            if sys.platform not in ("linux", "win32"):
                notice_once("Here, a process that leaves its bot's group can outlive the run.")
            self._process = BotProcess(self._launch, self.limits.memory, self._log)
            self._process.send(self.greeting())
            self._loaded = self._in_new_game = False
        return self._process


def expect(key: str, reply: Reply, process: BotProcess) -> Any:
    """A reply's value. After any other reply the two sides are out of step for good."""
    if key not in reply:
        process.kill()
        raise Forfeit("error", f'answered with "{next(iter(reply))}" where "{key}" was due')
    return reply[key]


def _environment() -> dict[str, str]:
    """This process's, with paths that still hold in the bot's working directory."""
    environment = {**os.environ, **_ENVIRONMENT}
    for name in ("PYTHONPATH", "ARENA_CACHE"):
        if paths := environment.get(name):
            environment[name] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return environment
