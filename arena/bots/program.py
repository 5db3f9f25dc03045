"""The referee's side of `exe:COMMAND`: a bot in any language, spoken to in lines of JSON."""

import json
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from arena.bots.hosted import HostedAgent, expect
from arena.bots.meters import Clock
from arena.bots.process import BotProcess
from arena.engine.rules import Array
from arena.engine.spaces import finite_bounds
from arena.engine.table import Batch

PROTOCOL = 1


class ProgramBot(HostedAgent):
    def greeting(self) -> bytes:
        game, space = self.game, self.game.rules.actions
        if isinstance(space, Box):
            low, high = finite_bounds(space)
            actions: dict[str, Any] = {"low": low.tolist(), "high": high.tolist()}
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
        clock.complaint += '; it must print {"ready": true} and a newline, and flush'
        expect("ready", process.receive(clock), process)

    def begin_game(self, process: BotProcess, clock: Clock) -> None:
        process.send(_line(type="new_game"))

    def ask(self, process: BotProcess, batch: Batch, clock: Clock) -> Any:
        turn = _line(
            type="turn",
            player=int(batch.players[0]),
            legal=np.flatnonzero(batch.masks[0]).tolist(),
            seed=int(batch.keys[0]) % 2**31,
            time_left=round(clock.left, 6),
            observation=_finite(batch.observations[0]).tolist(),
        )
        process.send(turn)
        clock.complaint += '; it must print {"action": ...} and a newline, and flush'
        return expect("action", process.receive(clock), process)


def _line(**message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _finite(observation: Array) -> Array:
    """JSON has no infinity."""
    return np.nan_to_num(observation) if observation.dtype.kind == "f" else observation
