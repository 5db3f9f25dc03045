"""Pursuit: stand where the prey are likeliest to run, or else fan out and close in.

No hunter sees another's choice. So each works out the whole team's moves, seat by seat and with no
randomness, and plays its own part.
"""

import math

import numpy as np

import arena
from arena import Array, Game, State, States
from arena_games.pursuit import rules
from arena_games.pursuit.grid import FAR, NOWHERE, STAY, field

CATCH, SPREAD, FAR_ENOUGH = 10.0, 0.6, 3  # The first two are in moves nearer to a prey.


def choose(game: Game, states: States, scratch: States, actions: Array) -> None:
    ground = field(game.rules.observation.shape[-1])
    _choose(game, states, actions, ground.targets, ground.distances)


@arena.kernel
def _choose(game: Game, states: States, actions: Array, targets: Array, distances: Array) -> None:
    places = np.empty(game.players, np.int64)
    for index in range(len(states)):
        state = states[index]
        expected = expected_prey(state, targets, distances)
        for seat in range(state["player"] + 1):
            best = -math.inf
            for action in range(game.action_count):
                cell = targets[state["hunters"][seat], action]
                if cell == NOWHERE:
                    continue
                room = min(rules.to_nearest(distances, cell, places[:seat]), FAR_ENOUGH)
                value = CATCH * expected[cell] + SPREAD * room - _to_prey(state, cell, distances)
                if value > best:
                    actions[index], places[seat], best = action, cell, value
            expected[places[seat]] = 0


def expected_prey(state: State, targets: Array, distances: Array) -> Array:
    """How many prey each cell will hold, on average, once they have moved."""
    expected, safety = np.zeros(len(targets)), np.empty(STAY, np.int64)
    for cell in state["prey"]:
        if cell == NOWHERE:
            continue
        for action in range(STAY):
            safety[action] = NOWHERE
            if targets[cell, action] != NOWHERE:
                safety[action] = rules.to_nearest(
                    distances, targets[cell, action], state["hunters"]
                )
        safest, ways = safety == safety.max(), safety != NOWHERE
        for way in np.flatnonzero(ways):
            calm = (rules.PANIC - 1) * safest[way] / safest.sum()
            expected[targets[cell, way]] += (calm + 1 / ways.sum()) / rules.PANIC
    return expected


def _to_prey(state: State, cell: int, distances: Array) -> int:
    moves = FAR
    for prey in state["prey"]:
        if prey != NOWHERE:
            moves = min(moves, int(distances[cell, prey]))
    return moves
