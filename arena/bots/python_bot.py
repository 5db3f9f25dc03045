"""The referee's side of a Python bot. `arena.bots.inside` is the other side."""

import pickle
import sys
from pathlib import Path
from typing import Any, get_args

import cloudpickle
import numpy as np

from arena.bots.hosted import HostedAgent, expect
from arena.bots.messages import PREPARE, Pickled, Question, Script, Setup
from arena.bots.meters import Clock
from arena.bots.output import Reply
from arena.bots.process import BotProcess
from arena.engine.agent import Forfeit, ForfeitReason
from arena.engine.game import Game
from arena.engine.kernels import loading
from arena.engine.table import Batch
from arena.errors import InputError
from arena.store.run import Limits

# -P keeps the bot's folder off the path for now, where a `random.py` would break NumPy.
# Imports leave no garbage, so looking for it would only slow the start.
_COMMAND = (
    *(sys.executable, "-P", "-c"),
    "import gc, sys; gc.disable(); sys.path.append(sys.argv.pop());"
    "from arena.bots.inside.serve import main; gc.freeze(); gc.enable(); main()",
    str(Path(__file__).parents[2]),
)


class PythonBot(HostedAgent):
    def __init__(self, game: Game, limits: Limits, bot: Script | Pickled) -> None:
        folder = Path(bot.path).parent if isinstance(bot, Script) else None
        super().__init__(game, limits, _COMMAND, folder)
        space = game.rules.observation
        self._setup = Setup(
            bot,
            cloudpickle.dumps(game.reload or (lambda: game)),
            game.options,
            game.rules.copyable,
            space.shape,
            np.dtype(space.dtype).str,
            limits.move_time,
            limits.memory,
        )
        self._needs_state = self._prepares = self._first_move = False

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
        self._first_move = True
        if self._prepares:
            process.send(pickle.dumps(PREPARE))
            self.warnings = list(map(str, expect("ready", self._answer(process, clock), process)))

    def ask(self, process: BotProcess, batch: Batch, clock: Clock) -> Any:
        question: Question = (
            self._first_move,
            batch.observations.tobytes(),
            batch.masks.tobytes(),
            int(batch.players[0]),
            int(batch.keys[0]),
            batch.run_key,
            clock.left,
            _packed_state(batch) if self._needs_state else None,
        )
        self._first_move = False
        process.send(pickle.dumps(question))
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
