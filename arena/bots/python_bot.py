"""The referee's side of a Python bot, whose process runs `child/main.py`."""

import contextlib
import json
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from arena.bots.agents import ProcessAgent, as_warnings, expect, printable, unless_forfeit
from arena.bots.clock import Clock
from arena.bots.messages import PREPARE, BotSetup, BotSource, MoveRequest, Pickled
from arena.bots.pipes import Reply
from arena.bots.position import load_kernels
from arena.bots.process import BotProcess
from arena.bots.process_tree import Access, ProcessTree
from arena.engine.agent import Forfeit, Limits
from arena.engine.compilation.kernels import loading
from arena.engine.game import Game
from arena.engine.serial import Decision
from arena.errors import InputError
from arena.files import cache_folder

_KERNELS = ("*/position._*.kernel", "*/live._random_actions_*.kernel")


class OptionsRefusal(Forfeit):
    """An input error while the bot is admitted. Later it is a forfeit, or it could stop a run."""


class PythonBot(ProcessAgent):
    def __init__(
        self, game: Game, limits: Limits, bot: BotSource | Pickled, access: Access | None = None
    ) -> None:
        folder = Path(bot.path).parent if isinstance(bot, BotSource) else None
        name = bot.path if isinstance(bot, BotSource) else "An isolated agent"
        super().__init__(game, limits, _command("main"), folder, name, access)
        space = game.rules.observation
        self._setup = BotSetup(
            bot,
            cloudpickle.dumps(game._reload or (lambda: game)),
            str(Path.cwd()),
            game.options,
            game.rules.copyable,
            space.shape,
            None if game.rules.json else np.dtype(space.dtype).str,
            limits.move_time,
            limits.memory,
            self._sandboxed,
        )
        if self._sandboxed and isinstance(bot, BotSource) and bot.looks_ahead:
            self._look_ahead()
        self._needs_state = self._prepares = self._first_move = False
        self._actions_sent = 0
        self._fork_server: object = None  # Held, so that it lasts.
        self.whole_options: list[Any] = []
        """Once it is prepared, those of its options that it took as whole numbers."""

    def _look_ahead(self) -> None:
        """A sandboxed bot cannot stop its clock, so it loads the rules at the start."""
        assert isinstance(self._setup.bot, BotSource)
        assert self._launch.access is not None
        load_kernels(self.game)  # Here too, since it can read the cache but not add to it.
        kernels = tuple(file for each in _KERNELS for file in cache_folder("kernels").glob(each))
        self._launch = replace(self._launch, access=replace(self._launch.access, kernels=kernels))
        self._setup = self._setup._replace(bot=self._setup.bot._replace(looks_ahead=True))

    def launch(self) -> BotProcess:
        ended = self._process is not None and not self._process.alive
        if ended and self._process and self._process.asked_to_load:
            self._look_ahead()  # Its source did not show that it would.
        return super().launch()

    def start_tree(self) -> ProcessTree:
        if sys.platform == "linux" and not self._sandboxed:
            from arena.bots.forking import ForkedTree, fork_server

            with contextlib.suppress(OSError):  # A new interpreter will work, or else say why not.
                server = fork_server(_command("fork_server"), self._launch.environment)
                self._fork_server = server
                return ForkedTree(self._launch, server)
        return super().start_tree()

    def close(self) -> None:
        super().close()
        self._fork_server = None

    def greeting(self) -> bytes:
        return pickle.dumps(self._setup)

    def await_loading(self, process: BotProcess, clock: Clock) -> None:
        reply = self._answer(process, clock)
        if "refusal" in reply and isinstance(self._setup.bot, Pickled):
            process.kill()
            raise InputError(reply["refusal"])
        self._ready(reply, process)
        self._prepares = bool(reply.get("prepares"))

    def _ready(self, reply: Reply, process: BotProcess) -> Any:
        bot = self._setup.bot
        if "refusal" in reply and isinstance(bot, BotSource) and bot.options:
            raise OptionsRefusal("error", printable(str(reply["refusal"])))
        self.whole_options = whole if isinstance(whole := reply.get("whole"), list) else []
        return expect("ready", reply, process)

    def begin_game(self, process: BotProcess, clock: Clock) -> None:
        self._first_move, self._actions_sent = True, 0
        if self._prepares:
            process.send(pickle.dumps(PREPARE))
            warnings = self._ready(self._answer(process, clock), process)
            self.warnings = as_warnings(list(warnings))

    def request(self, due: Decision, seconds: float) -> bytes:
        new_actions = due.live.history(due.row, self._actions_sent)
        request: MoveRequest = (
            self._first_move,
            json.dumps(due.observation) if self.game.rules.json else due.observation_bytes,
            due.mask_bytes,
            due.player,
            due.key,
            due.run_key,
            seconds,
            self._packed_state(due) if self._needs_state else None,
            new_actions,
        )
        self._first_move = False
        if new_actions:
            self._actions_sent += len(new_actions)
        return pickle.dumps(request, 5)  # The first protocol in which a bytearray is quick.

    def await_action(self, process: BotProcess, due: Decision, clock: Clock) -> Any:
        while "needs_state" in (reply := self._answer(process, clock)):
            if self._sandboxed and (self._needs_state or not self.game.rules.copyable):
                process.kill()
                raise Forfeit("error", "asked for a state that was not due")
            process.send(pickle.dumps(self._packed_state(due)))
            self._needs_state = True
        action = expect("action", reply, process)
        return _Described(reply["repr"]) if "repr" in reply else action

    def _packed_state(self, due: Decision) -> bytes:
        states = due.batch().states
        if self._sandboxed and self.game.rules.json:
            states[0]["seed"] = due.key >> 9  # The real one would give away the deal.
        return states.tobytes() if isinstance(states, np.ndarray) else cloudpickle.dumps(states)

    def _answer(self, process: BotProcess, clock: Clock) -> Reply:
        reply = process.receive(clock)
        loading_clock = None
        while reply.get("loading"):
            loading_clock = loading_clock or self.loading_clock()
            with loading():
                expect("loading", process.receive(loading_clock), process)
            reply = process.receive(clock)
        return unless_forfeit(reply, process)


def _command(module: str) -> list[str]:
    # -P keeps the bot's folder off the path for now, where a `random.py` would break NumPy.
    # It must find this copy of arena, though another may be installed.
    # Imports leave no garbage, so looking for it would only slow the start.
    code = (
        "import gc, sys; gc.disable(); sys.path.insert(0, sys.argv.pop());"
        "import arena; sys.path.append(sys.path.pop(0));"
        f"from arena.bots.child.{module} import main; gc.freeze(); gc.enable(); main()"
    )
    return [sys.executable, "-P", "-c", code, str(Path(__file__).parents[2])]


class _Described:
    """Stands for a value that is no action, so that the referee can quote it."""

    def __init__(self, text: object) -> None:
        self._text = printable(str(text))

    def __repr__(self) -> str:
        return self._text
