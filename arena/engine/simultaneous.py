"""Simultaneous moves, as turns whose choices the host holds back until the last is made.

A tick is one choice by each seat in `acting`. Everything else in arena, from the referee to the
store, then sees one seat moving at a time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from arena.engine.rules import Array, Rules, State

NO_CHOICE = -1
Change = Callable[[State], None]


def host_fields(rules: Rules) -> dict[str, Array]:
    shape = (rules.players, *(() if rules.json else rules.actions.shape or ()))
    return {  # Numba cannot hold an array of booleans in a record.
        "acting": np.ones(rules.players, np.uint8),
        "_chosen": np.zeros(rules.players, np.uint8),
        "_choices": np.full(shape, _blank_choice(rules)),
    }


def held_choices(state: State) -> int:
    """How many of the actions so far are still secret."""
    return int(np.count_nonzero(state["_chosen"]))


def in_turns(rules: Rules) -> tuple[Change, Callable[[State, Any], None], Change, Change]:
    """The game's `start`, `step`, `eliminate` and `resample`, for one seat at a time."""
    set_up, play, remove, deal = rules.start, rules.step, rules.eliminate, rules.resample
    remove, deal, blank = remove or unchanged, deal or unchanged, _blank_choice(rules)
    # A dict state could keep the array that it is given, and so see the next tick's choices.
    lent: Any = list if rules.json else _copied if rules.record is None else _same

    def clear(state: State) -> None:
        for seat in range(len(state["_chosen"])):
            state["_chosen"][seat] = False
            state["_choices"][seat] = blank

    def begin_tick(state: State) -> None:
        clear(state)
        if not (_pass_turn(state, 0) or state["done"]):
            raise ValueError("no seat is `acting`, but the game is not `done`")

    def start(state: State) -> None:
        set_up(state)
        begin_tick(state)

    def step(state: State, action: Any) -> None:
        seat = state["player"]
        state["_choices"][seat] = action
        state["_chosen"][seat] = True
        if not _pass_turn(state, seat + 1):
            play(state, lent(state["_choices"]))
            begin_tick(state)

    def eliminate(state: State) -> None:
        seat = state["player"]
        remove(state)
        state["acting"][seat] = False
        if not (state["done"] or _pass_turn(state, seat + 1)):
            play(state, lent(state["_choices"]))
            clear(state)
            state["done"] = state["done"] or not _pass_turn(state, 0)
        if state["done"]:
            clear(state)

    def resample(state: State) -> None:
        """The seats that had chosen will choose again, after the mover."""
        for chosen in state["_chosen"]:
            state["steps"] -= int(chosen)
        clear(state)
        deal(state)

    return start, step, eliminate, resample


def unchanged(state: State) -> None:
    """For a game that has no such rule."""


def _pass_turn(state: State, first: int) -> bool:
    """Give the move to the next seat, from `first` round the table, that has yet to choose."""
    seats = len(state["acting"])
    for offset in range(seats):
        seat = (first + offset) % seats
        if state["acting"][seat] and not state["_chosen"][seat]:
            state["player"] = seat
            return True
    return False


def _blank_choice(rules: Rules) -> float | None:
    if rules.json:
        return None
    return NO_CHOICE if isinstance(rules.actions, Discrete) else 0.0


def _same(choices: Array) -> Array:
    return choices


def _copied(choices: Array) -> Array:
    return choices.copy()
