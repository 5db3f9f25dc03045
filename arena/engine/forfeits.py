"""What a forfeit does to a game, in play and in replay."""

from dataclasses import dataclass

import numpy as np

from arena.engine.compilation.kernels import kernel
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import Array
from arena.engine.states import States

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class SeatForfeit:
    seat: int
    reason: str
    detail: str
    step: int = 0
    """How many actions had been played."""
    random_moves: int = 0
    """The moves that were then made for it."""


def plays_on(game: Game) -> bool:
    """Whether the others finish a game in which a seat has forfeited."""
    return game.group_size > 2


def with_culprits_last(game: Game, scores: Array, culprits: list[int]) -> Array:
    """The scores to store, in which every seat that forfeited is below all that did not."""
    guilty = np.isin(np.arange(game.players), culprits)
    if game.group_size < 3:
        return scores if game.group_size == 1 else np.where(guilty, -1.0, 1.0)
    lowest = scores[~guilty].min(initial=np.inf)
    last = min(scores[guilty].min(), lowest - 1, np.nextafter(lowest, -np.inf))
    return np.where(guilty, last, scores)


def eliminate_culprits(live: LiveGames, forfeit_steps: Array) -> None:
    """Take out each seat whose turn it is, if it has forfeited and the game has a way to.

    `forfeit_steps` is (games, seats): the step from which a seat has forfeited, or NEVER.
    """
    if live.game.rules.eliminate:
        live.run(_eliminate, forfeit_steps)


@kernel
def _eliminate(game: Game, states: States, forfeit_steps: Array) -> None:
    for row in range(len(states)):
        state, removed = states[row], 0
        while not state["done"] and forfeit_steps[row, state["player"]] <= state["steps"]:
            if removed == game.players:
                raise ValueError("`eliminate` must pass the turn on, or end the game")
            game._eliminate(state)
            removed += 1
