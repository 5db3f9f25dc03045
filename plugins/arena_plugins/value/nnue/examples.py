"""Plays training games, and turns each search into an example: a position and its worth."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game
from arena_plugins.value.minimax import ROOT, observe
from arena_plugins.value.nnue.agent import Searcher, search
from arena_plugins.value.nnue.network import set_base


class Examples(NamedTuple):
    """Each game's moves are neighbours, in the order played."""

    levels: Array
    """(examples, elements): the observation, as the network reads it."""
    seats: Array
    targets: Array
    """What the first seat can expect."""
    continues: Array
    """Whether the next example follows from this one's best move."""


def make_examples(count: int, elements: int) -> Examples:
    levels, seats = np.zeros((count, elements), np.uint8), np.zeros(count, np.uint8)
    return Examples(levels, seats, np.zeros(count, np.float32), np.zeros(count, np.bool_))


@blames_game
@arena.kernel
def play_alone(
    game: Game,
    states: States,
    searcher: Searcher,
    examples: Examples,
    key: int,
    epsilon: float,
    opening_plies: int,
) -> None:
    """Fill `examples` by playing on in `states[0]`. Each new game is a copy of `states[1]`."""
    state, legal = states[0], searcher.ahead.legal
    for index in range(len(examples.targets)):
        luck = arena.derive_key(key, index)
        plies = arena.derive_key(luck, -1) % (opening_plies + 1)
        while state["done"]:
            states[0] = states[1]
            for ply in range(plies):
                if not state["done"]:
                    game.legal(state, legal)
                    game.step(state, arena.random_action(legal, arena.derive_key(luck, 1 + ply)))
            plies //= 2  # In case the opening has ended the game.
        game.step(state, _choose(game, states, 0, searcher, examples, index, luck, epsilon))
        examples.continues[index] &= not state["done"]


def _choose(
    game: Game,
    states: States,
    row: int,
    searcher: Searcher,
    examples: Examples,
    index: int,
    key: int,
    epsilon: float,
) -> int:
    """Choose a move in `states[row]`, and note the search as example `index`."""
    best, worth = search(game, states, row, searcher)
    state, ahead, action = searcher.tree.states[ROOT], searcher.ahead, best
    if arena.derive_key(key, 0) < epsilon * 2.0**62:
        game.legal(state, ahead.legal)
        action = arena.random_action(ahead.legal, key)
    flat = ahead.observation.reshape(-1)
    observe(game, state, ahead.observation, flat)
    set_base(searcher.network, ahead.accumulator, flat, int(state["player"]))
    for element in range(len(flat)):
        examples.levels[index, element] = ahead.accumulator["levels"][element]
    examples.seats[index], examples.targets[index] = state["player"], worth
    examples.continues[index] = action == best
    return action


choose_move = blames_game(arena.kernel(_choose))


@arena.kernel
def mix_backwards(targets: Array, continues: Array, trace: float) -> None:
    """Turn the values of searches into lambda-returns."""
    for index in range(len(targets) - 2, -1, -1):
        if continues[index]:
            targets[index] += trace * (targets[index + 1] - targets[index])
