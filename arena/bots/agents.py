"""The referee's side of a bot: starting it, timing it, and speaking its protocol."""

import json
import os
import re
import sys
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from gymnasium.spaces import Box

from arena.bots.clock import Clock, tick_for
from arena.bots.messages import FileUse
from arena.bots.pipes import Log, Reply
from arena.bots.process import BotProcess
from arena.bots.process_tree import Access, Launch, ProcessTree
from arena.bots.sandbox import start_tree
from arena.engine.agent import Forfeit, ForfeitReason, Limits
from arena.engine.compilation.kernels import loading
from arena.engine.game import Game
from arena.engine.rules import Array, finite_bounds
from arena.engine.serial import Decision, SerialAgent
from arena.errors import AgentUnavailable
from arena.processes import ONE_THREAD
from arena.terminal import notice_once

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    **ONE_THREAD,
    **dict.fromkeys(("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
}
_MOST_FAILED_STARTS = 3
_MOST_CHARACTERS = 4000
_MOST_WARNINGS = 20
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
PROTOCOL = 1


class ProcessAgent(SerialAgent):
    """An agent in a process of its own, which lives from game to game until something kills it."""

    uses_history = True

    def __init__(
        self,
        game: Game,
        limits: Limits,
        command: Sequence[str],
        folder: Path | None,
        name: str = "",
        access: Access | None = None,
    ) -> None:
        """With an `access`, it runs in the sandbox."""
        super().__init__(game)
        self._sandboxed = access is not None
        self._seeds_played: set[int] = set()
        self._name = name or " ".join(command)
        self.limits = limits
        self.warnings: list[str] = []
        """What its author should hear before the first game."""
        self.start_failure: Forfeit | None = None
        """Why it cannot start, once it is clear that trying again would only waste time."""
        self._launch = Launch(command, folder, _environment(), access)
        self._log = Log()
        self._process: BotProcess | None = None
        self._loaded = self._has_started = self._in_new_game = False
        self._failed_starts = 0
        bank = f" and its bank of {limits.time_bank:g} s" if limits.time_bank else ""
        self._too_slow = f"did not move within {limits.move_time:g} s{bank}"
        self._bank = limits.time_bank
        self._quick_move = int(1000 * tick_for(limits.move_time))
        """In milliseconds. Such a move can neither be late nor touch the bank."""

    @abstractmethod
    def greeting(self) -> bytes:
        """The first thing that a new process is sent."""

    @abstractmethod
    def await_loading(self, process: BotProcess, clock: Clock) -> None: ...

    @abstractmethod
    def begin_game(self, process: BotProcess, clock: Clock) -> None: ...

    @abstractmethod
    def request(self, due: Decision, seconds: float) -> bytes:
        """What asks for a move."""

    @abstractmethod
    def await_action(self, process: BotProcess, due: Decision, clock: Clock) -> Any:
        """The bot's action, unchecked."""

    def prepare(self) -> None:
        if self.start_failure:
            raise Forfeit(self.start_failure.reason, self.start_failure.detail)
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
            self._kill()
            if forfeit.reason == "timeout" or not self._has_started:
                self._count_failed_start(forfeit)
            raise
        self._has_started = self._in_new_game = True
        self._failed_starts = 0

    def _count_failed_start(self, forfeit: Forfeit) -> None:
        self._failed_starts += 1
        if self._failed_starts == _MOST_FAILED_STARTS:
            failures = f"{_MOST_FAILED_STARTS} failed starts in a row"
            detail = f"{forfeit.detail} (not tried again after {failures})"
            self.start_failure = Forfeit(forfeit.reason, detail)
            notice_once(
                f"{self._name} is not tried again after {failures}, and forfeits the rest of its "
                f"games; --redo plays them again. The last failure: {forfeit.cause}",
                topic=f"starts of {self._name}",
            )

    def decide(self, due: Decision) -> Any:
        process = self._process
        if self._in_new_game or not (process and process.alive and self._loaded):
            process = self._enter_game(due)
        seconds = self.limits.move_time + self._bank
        try:
            if (action := process.ask(self.request(due, seconds), self._quick_move)) is not None:
                return action
            clock = Clock(seconds, self._too_slow)
            action = self.await_action(process, due, clock)
        except Forfeit as forfeit:
            if forfeit.reason == "memory":
                self._kill()
            raise
        self._bank = max(0, min(self._bank, clock.left))
        return action

    def _enter_game(self, due: Decision) -> BotProcess:
        if self._process is None or not (self._process.alive and self._loaded):
            self.prepare()
        if self._sandboxed and self.game.chance and self.game.group_size > 1:
            self._forget(int(due.live.seeds[due.row]))
        self._in_new_game = False
        assert self._process is not None
        return self._process

    def _forget(self, seed: int) -> None:
        """A round's deal comes again in other seats and pairings, so no process plays it twice."""
        if seed in self._seeds_played:
            self._kill()
            with loading():
                self.prepare()
        self._seeds_played.add(seed)

    def loading_clock(self) -> Clock:
        seconds = self.limits.load_time
        return Clock(seconds, f"did not finish loading within {seconds:g} s")

    def take_log(self) -> str:
        if self._process and self._process.alive and self._loaded:
            self._process.catch_up()
        return self._log.take()

    def take_files(self) -> list[FileUse]:
        """The files that it has been seen to open since the last call."""
        files, self._log.files = self._log.files, []
        return files

    def close(self) -> None:
        self._kill()

    def _kill(self) -> None:
        if self._process:
            self._process.kill()

    def launch(self) -> BotProcess:
        """The living process, or else a new one, which is left to load."""
        if self._process and self._process.alive and self._loaded:
            self._process.catch_up()
        if self._process is None or not self._process.alive:
            if sys.platform not in ("linux", "win32"):
                notice_once("Here, a process that leaves its bot's group can outlive the run.")
            try:
                tree = self.start_tree()
            except OSError as error:
                program, cause = self._launch.command[0], error.strerror or error
                raise Forfeit("error", f"cannot run {program}: {cause}") from error
            self._process = BotProcess(tree, self._sandboxed, self.limits.memory, self._log)
            self._process.send(self.greeting())
            self._loaded = self._in_new_game = False
            self._seeds_played.clear()
        return self._process

    def start_tree(self) -> ProcessTree:
        return start_tree(self._launch)


def expect(key: str, reply: Reply, process: BotProcess) -> Any:
    """A reply's value. After any other reply the two sides are out of step for good."""
    if key not in reply:
        process.kill()
        if "unavailable" in reply and process.sandboxed:
            why = printable(str(reply["unavailable"]))
            raise Forfeit("error", f"said that it is unavailable: {why}")
        if "unavailable" in reply:
            raise AgentUnavailable(str(reply["unavailable"]))
        raise Forfeit(
            "error", printable(f'answered with "{next(iter(reply))}" where "{key}" was due')
        )
    return reply[key]


def printable(text: str) -> str:
    """A bot's words, in a form that can neither fill the store nor steer a terminal."""
    return _UNPRINTABLE.sub("?", text[-_MOST_CHARACTERS:])


def as_warnings(said: list[Any]) -> list[str]:
    return [printable(str(each)) for each in said[:_MOST_WARNINGS]]


def _environment() -> dict[str, str]:
    """This process's, with paths that still hold in the bot's working directory."""
    environment = {**os.environ, **_ENVIRONMENT}
    for name in ("PYTHONPATH", "ARENA_CACHE"):
        if paths := environment.get(name):
            environment[name] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return environment


def unless_forfeit(reply: Reply, process: BotProcess) -> Reply:
    match reply.get("forfeit"):
        case [reason, str(detail)]:
            detail = printable(detail) if process.sandboxed else detail
            raise Forfeit(reason if reason in get_args(ForfeitReason) else "error", detail)
    return reply


class ProgramBot(ProcessAgent):
    def __init__(
        self,
        game: Game,
        limits: Limits,
        command: Sequence[str],
        folder: Path | None,
        launched: str = "",
        access: Access | None = None,
    ) -> None:
        """`launched` names the file or agent, if the command is the game's own way to run one."""
        super().__init__(game, limits, command, folder, launched, access)
        self._launched = launched

    def greeting(self) -> bytes:
        game, space = self.game, self.game.rules.actions
        actions: dict[str, Any]
        if game.rules.json:
            actions = {"json": True}
        elif isinstance(space, Box):
            low, high = finite_bounds(space)
            actions = {"low": low.tolist(), "high": high.tolist()}
        else:
            actions = {"count": game.action_count}
        return _line(
            type="hello",
            protocol=PROTOCOL,
            game=game.name,
            options=game.options,
            players=game.players,
            observation_shape=game.rules.observation.shape,
            actions=actions,
            move_time=self.limits.move_time,
            time_bank=self.limits.time_bank,
        )

    def await_loading(self, process: BotProcess, clock: Clock) -> None:
        clock.complaint += self._advice('{"ready": true}')
        ready = expect("ready", unless_forfeit(process.receive(clock), process), process)
        if self._launched and isinstance(ready, list):
            self.warnings = as_warnings(ready)

    def begin_game(self, process: BotProcess, clock: Clock) -> None:
        process.send(_line(type="new_game"))

    def request(self, due: Decision, seconds: float) -> bytes:
        seen = due.observation
        return _line(
            type="turn",
            player=due.player,
            legal=np.flatnonzero(due.mask).tolist(),
            seed=due.key % 2**31,
            time_left=round(seconds, 6),
            # Alone, it has only its own moves to remember, and an episode can be very long.
            **({"history": due.live.history(due.row)} if self.game.players > 1 else {}),
            observation=seen if self.game.rules.json else _finite(seen).tolist(),
        )

    def await_action(self, process: BotProcess, due: Decision, clock: Clock) -> Any:
        clock.complaint += self._advice('{"action": ...}')
        return expect("action", unless_forfeit(process.receive(clock), process), process)

    def _advice(self, reply: str) -> str:
        """Not for a game's own launcher, whose user never sees the protocol."""
        return "" if self._launched else f"; it must print {reply} and a newline, and flush"


def _line(**message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _finite(observation: Array) -> Array:
    """JSON has no infinity."""
    return np.nan_to_num(observation) if observation.dtype.kind == "f" else observation
