"""Asks an agent for its move in each solved position, and finds its mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arena.checks.exam_file import SCORES, SolvedPosition, play_to_positions
from arena.engine.actions import explain_illegal, read_actions
from arena.engine.agent import Agent, Forfeit, as_forfeit
from arena.engine.chance import text_key
from arena.engine.game import Game
from arena.engine.referee import games_at_once
from arena.engine.seeds import run_key
from arena.engine.solver import LOSS, Solver
from arena.errors import AgentUnavailable, ArenaError, GameFault, InputError

_SOLVER_NODES = 1_000_000_000
_NODES_FOR_A_LOSS = {True: 100_000, False: 2_000}  # By whether the game is compiled.
_ASKED_AT_ONCE = 128


@dataclass(frozen=True)
class Answer:
    position: SolvedPosition
    move: int | Forfeit


def is_mistake(game: Game, answer: Answer) -> bool:
    """Whether it gives away a win or a draw. Winning more slowly is no mistake."""
    position, move = answer.position, answer.move
    if isinstance(move, Forfeit):
        return True
    if position.scores is not None:
        return bool(np.sign(position.scores[move]) < position.value)
    state = play_to_positions(game, [position], np.zeros(1, np.int64)).states[0]
    if position.value == LOSS:  # No move is a mistake, so search only to catch a wrong file.
        action, value = move, Solver(game, _NODES_FOR_A_LOSS[game.compiled]).value(state)
        value = LOSS if value is None else value
    else:
        action, value = Solver(game, _SOLVER_NODES).best(state, move)
    if value is None:
        raise ArenaError(f"{position.place}: too hard to solve; give the file {SCORES}")
    if value != position.value:
        stated, found = (("a draw", "a win", "a loss")[each] for each in (position.value, value))
        raise InputError(f"{position.place}: its score means {stated}, but it is {found}")
    return action != move


def answer_positions(
    game: Game, agent: Agent, positions: list[SolvedPosition], seed: int
) -> Iterator[Answer]:
    """Each position is a game of its own, with random keys that depend on no other."""
    size = min(_ASKED_AT_ONCE, games_at_once(game, [agent]))
    for first in range(0, len(positions), size):
        yield from _answers(game, agent, positions[first : first + size], seed)


def _answers(game: Game, agent: Agent, positions: list[SolvedPosition], seed: int) -> list[Answer]:
    keys = np.array([text_key("exam", seed, position.moves) for position in positions])
    live = play_to_positions(game, positions, keys)
    batch = live.batch(run_key=run_key(seed, "exam"))
    try:
        agent.prepare()
        returned = agent.act(batch)
        actions = read_actions(game, returned, len(batch))
    except (AgentUnavailable, GameFault, KeyboardInterrupt):
        raise
    except BaseException as error:
        if len(positions) == 1:
            return [Answer(positions[0], as_forfeit(error))]
        return [answer for each in positions for answer in _answers(game, agent, [each], seed)]
    moves = [
        int(action) if legal else Forfeit("illegal", explain_illegal(game, value, mask))
        for action, legal, value, mask in zip(
            actions, live.play(batch, actions), returned, batch._masks, strict=True
        )
    ]
    return [Answer(*pair) for pair in zip(positions, moves, strict=True)]
