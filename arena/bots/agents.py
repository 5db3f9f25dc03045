"""The referee's side of a bot: starting it, timing it, and speaking its protocol."""

import json
import os
import pickle
import sys
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import cloudpickle
import numpy as np
from gymnasium.spaces import Box

from arena.bots.clock import Clock
from arena.bots.messages import PREPARE, BotSetup, BotSource, FileUse, MoveRequest, Pickled
from arena.bots.pipes import Log, Reply
from arena.bots.process import BotProcess
from arena.bots.process_tree import Launch
from arena.engine.agent import Agent, Forfeit, ForfeitReason, Limits
from arena.engine.compilation.kernels import loading
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.rules import Array, finite_bounds
from arena.errors import AgentUnavailable, InputError
from arena.processes import ONE_THREAD
from arena.terminal import notice_once

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    **ONE_THREAD,
    **dict.fromkeys(("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
}
# -P keeps the bot's folder off the path for now, where a `random.py` would break NumPy.
# Imports leave no garbage, so looking for it would only slow the start.
_COMMAND = (
    *(sys.executable, "-P", "-c"),
    "import gc, sys; gc.disable(); sys.path.append(sys.argv.pop());"
    "from arena.bots.child.main import main; gc.freeze(); gc.enable(); main()",
    str(Path(__file__).parents[2]),
)
_MOST_FAILED_STARTS = 3
PROTOCOL = 1


class ProcessAgent(Agent):
    """An agent in a process of its own, which lives from game to game until something kills it."""

    batch_size = 1
    uses_history = True

    def __init__(
        self,
        game: Game,
        limits: Limits,
        command: Sequence[str],
        folder: Path | None,
        name: str = "",
    ) -> None:
        super().__init__(game)
        self._name = name or " ".join(command)
        self.limits = limits
        self.warnings: list[str] = []
        """What its author should hear before the first game."""
        self.start_failure: Forfeit | None = None
        """Why it cannot start, once it is clear that trying again would only waste time."""
        self._launch = Launch(command, folder, _environment())
        self._log = Log()
        self._process: BotProcess | None = None
        self._loaded = self._has_started = self._in_new_game = False
        self._failed_starts = 0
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
            self.close()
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

    def take_files(self) -> list[FileUse]:
        """The files that it has been seen to open since the last call."""
        files, self._log.files = self._log.files, []
        return files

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
        if "unavailable" in reply:
            raise AgentUnavailable(str(reply["unavailable"]))
        raise Forfeit("error", f'answered with "{next(iter(reply))}" where "{key}" was due')
    return reply[key]


def _environment() -> dict[str, str]:
    """This process's, with paths that still hold in the bot's working directory."""
    environment = {**os.environ, **_ENVIRONMENT}
    for name in ("PYTHONPATH", "ARENA_CACHE"):
        if paths := environment.get(name):
            environment[name] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return environment


class PythonBot(ProcessAgent):
    def __init__(self, game: Game, limits: Limits, bot: BotSource | Pickled) -> None:
        folder = Path(bot.path).parent if isinstance(bot, BotSource) else None
        name = bot.path if isinstance(bot, BotSource) else "An isolated agent"
        super().__init__(game, limits, _COMMAND, folder, name)
        space = game.rules.observation
        self._setup = BotSetup(
            bot,
            cloudpickle.dumps(game._reload or (lambda: game)),
            str(Path.cwd()),
            game.options,
            game.rules.copyable,
            space.shape,
            None if game.json else np.dtype(space.dtype).str,
            limits.move_time,
            limits.memory,
        )
        self._needs_state = self._prepares = self._first_move = False
        self._actions_sent = 0

    def greeting(self) -> bytes:
        return pickle.dumps(self._setup)

    def await_loading(self, process: BotProcess, clock: Clock) -> None:
        reply = self._answer(process, clock)
        if "refusal" in reply and isinstance(self._setup.bot, Pickled):
            process.kill()
            raise InputError(reply["refusal"])
        expect("ready", reply, process)
        self._prepares = bool(reply.get("prepares"))

    def begin_game(self, process: BotProcess, clock: Clock) -> None:
        self._first_move, self._actions_sent = True, 0
        if self._prepares:
            process.send(pickle.dumps(PREPARE))
            self.warnings = list(map(str, expect("ready", self._answer(process, clock), process)))

    def ask(self, process: BotProcess, batch: Batch, clock: Clock) -> Any:
        new_actions = batch._live.history(int(batch.rows[0]), self._actions_sent)
        self._actions_sent += len(new_actions or ())
        seen = batch.observations
        request: MoveRequest = (
            self._first_move,
            json.dumps(seen[0]).encode() if self.game.json else seen.tobytes(),
            batch._masks.tobytes(),
            int(batch.players[0]),
            int(batch.keys[0]),
            batch.run_key,
            clock.left,
            _packed_state(batch) if self._needs_state else None,
            new_actions,
        )
        self._first_move = False
        process.send(pickle.dumps(request))
        while "needs_state" in (reply := self._answer(process, clock)):
            process.send(pickle.dumps(_packed_state(batch)))
            self._needs_state = True
        action = expect("action", reply, process)
        return _Described(reply["repr"]) if "repr" in reply else action

    def _answer(self, process: BotProcess, clock: Clock) -> Reply:
        reply = process.receive(clock)
        loading_clock = None
        while reply.get("loading"):
            loading_clock = loading_clock or self.loading_clock()
            with loading():
                expect("loading", process.receive(loading_clock), process)
            reply = process.receive(clock)
        return _unless_forfeit(reply)


def _unless_forfeit(reply: Reply) -> Reply:
    match reply.get("forfeit"):
        case [reason, str(detail)]:
            raise Forfeit(reason if reason in get_args(ForfeitReason) else "error", detail)
    return reply


def _packed_state(batch: Batch) -> bytes:
    states = batch.states
    return states.tobytes() if isinstance(states, np.ndarray) else cloudpickle.dumps(states)


class _Described:
    """Stands for a value that is no action, so that the referee can quote it."""

    def __init__(self, text: object) -> None:
        self._text = str(text)

    def __repr__(self) -> str:
        return self._text


class ProgramBot(ProcessAgent):
    def __init__(
        self,
        game: Game,
        limits: Limits,
        command: Sequence[str],
        folder: Path | None,
        launched: str = "",
    ) -> None:
        """`launched` names the file or agent, if the command is the game's own way to run one."""
        super().__init__(game, limits, command, folder, launched)
        self._launched = launched

    def greeting(self) -> bytes:
        game, space = self.game, self.game.rules.actions
        actions: dict[str, Any]
        if game.json:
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
        expect("ready", _unless_forfeit(process.receive(clock)), process)

    def begin_game(self, process: BotProcess, clock: Clock) -> None:
        process.send(_line(type="new_game"))

    def ask(self, process: BotProcess, batch: Batch, clock: Clock) -> Any:
        seen = batch.observations[0]
        turn = _line(
            type="turn",
            player=int(batch.players[0]),
            legal=np.flatnonzero(batch._masks[0]).tolist(),
            seed=int(batch.keys[0]) % 2**31,
            time_left=round(clock.left, 6),
            # Alone, it has only its own moves to remember, and an episode can be very long.
            **({"history": batch.history[0]} if self.game.players > 1 else {}),
            observation=seen if self.game.json else _finite(seen).tolist(),
        )
        process.send(turn)
        clock.complaint += self._advice('{"action": ...}')
        return expect("action", _unless_forfeit(process.receive(clock)), process)

    def _advice(self, reply: str) -> str:
        """Not for a game's own launcher, whose user never sees the protocol."""
        return "" if self._launched else f"; it must print {reply} and a newline, and flush"


def _line(**message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _finite(observation: Array) -> Array:
    """JSON has no infinity."""
    return np.nan_to_num(observation) if observation.dtype.kind == "f" else observation
