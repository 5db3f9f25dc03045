"""Asks an agent for its move in solved positions, and counts its mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arena.checks.positions import SolvedPosition, set_out
from arena.engine.agent import Agent, Forfeit
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.errors import GameFault
from arena.referee.actions import explain_illegal, read_actions
from arena.referee.referee import as_forfeit, games_at_once
from arena.referee.seeds import run_key

_ASKED_AT_ONCE = 128


@dataclass(frozen=True)
class Answer:
    position: SolvedPosition
    move: int | Forfeit

    @property
    def is_mistake(self) -> bool:
        return isinstance(self.move, Forfeit) or self.position.is_mistake(self.move)


def sit_exam(
    game: Game, agent: Agent, positions: list[SolvedPosition], seed: int
) -> Iterator[Answer]:
    """Each position is a game of its own, with random keys that depend on no other."""
    size = min(_ASKED_AT_ONCE, games_at_once(game, [agent]))
    for first in range(0, len(positions), size):
        yield from _answers(game, agent, positions[first : first + size], seed)


def _answers(game: Game, agent: Agent, positions: list[SolvedPosition], seed: int) -> list[Answer]:
    keys = np.array([text_key("exam", seed, position.moves) for position in positions])
    table = set_out(game, positions, keys)
    batch = table.batch(run_key=run_key(seed, "exam"))
    try:
        agent.prepare()
        returned = agent.act(batch)
        actions = read_actions(game, returned, len(batch))
    except (GameFault, KeyboardInterrupt):
        raise
    except BaseException as error:
        if len(positions) == 1:
            return [Answer(positions[0], as_forfeit(error))]
        return [answer for each in positions for answer in _answers(game, agent, [each], seed)]
    moves = [
        int(action) if legal else Forfeit("illegal", explain_illegal(game, value, mask))
        for action, legal, value, mask in zip(
            actions, table.play(batch, actions), returned, batch.masks, strict=True
        )
    ]
    return [Answer(*pair) for pair in zip(positions, moves, strict=True)]
