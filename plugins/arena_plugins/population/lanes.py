"""The kernel that plays many candidates' games in step, so that their networks run as one."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game
from arena_plugins.mlp.convolution import convolve_lanes, values_read
from arena_plugins.mlp.inference import forward_lanes
from arena_plugins.mlp.normaliser import add_observations
from arena_plugins.mlp.policy import decide, input_count, remember, run_alone


class Rivals(NamedTuple):
    """Whom the candidates meet in each trial of a two-player game."""

    weights: Array
    """A row for each trial."""
    seats: Array
    """The seat that is left to the candidates."""
    noise: Array
    """The share of the rival's moves that are random, if actions are discrete."""


@blames_game
@arena.kernel
def play_lanes(
    game: Game,
    states: States,
    sizes: Array,
    scaling: Array,
    bounds: Array,
    convolutions: Array,
    candidates: Array,
    rivals: Rivals,
    seeds: Array,
    most_steps: int,
    opening_plies: int,
    observation: Array,
    actions: Array,
    sums: Array,
) -> tuple[Array, int]:
    """Play on from `states`: one trial for each seed, with a lane for each row of weights.

    Returns the candidates' scores (with two players, leads), their shaping and whether each
    game really ended, as (3, lanes, trials); and the number of moves made.
    """
    lanes, inputs = len(candidates), input_count(sizes, convolutions)
    columns = np.ascontiguousarray(candidates.T)
    sides = columns, np.zeros((len(columns) * (game.players - 1), lanes), np.float32)
    seen, action = observation.reshape((1, -1)), actions.reshape(-1)
    mask, outputs = np.zeros(game.action_count, np.bool_), np.zeros(sizes[-1], np.float32)
    activations = np.zeros((values_read(convolutions) + sizes.sum(), lanes), np.float32)
    dense = activations[values_read(convolutions) :]
    alone = np.zeros(len(activations), np.float32)
    waiting = np.zeros(lanes, np.int64)
    ends, moves = np.zeros((3, lanes, len(seeds))), 0
    for trial in range(len(seeds)):
        seed, first_state = seeds[trial], trial * lanes
        seat = rivals.seats[trial] if game.players == 2 else 0
        if game.players == 2:
            _fill_lanes(sides[1], rivals.weights[trial])
        plies = arena.derive_key(seed, -3) % (opening_plies + 1)
        windows = np.zeros((game.players, lanes, inputs), np.float32)
        last_move = -1
        for turn in range(most_steps * game.players):
            side, count = turn % game.players, 0
            for lane in range(lanes):
                state = states[first_state + lane]
                if not state["done"] and state["player"] == seat ^ side:
                    for index in range(seen.shape[1]):
                        seen[0, index] = 0
                    game.observe(state, observation)
                    if count == 0:
                        add_observations(sums[trial], seen)
                    remember(scaling, windows[side, lane], seen[0])
                    for index in range(inputs):
                        activations[index, lane] = windows[side, lane, index]
                    waiting[count] = lane
                    count += 1
            if count == 0:
                if turn - last_move >= game.players:
                    break
                continue
            last_move, moves = turn, moves + count
            # Every lane costs the same, so the last few survivors are quicker one by one.
            together, first = count > 2 + lanes // 5, 0
            if together:
                used = convolve_lanes(sides[side], convolutions, activations)
                first = forward_lanes(sides[side][used:], sizes, dense)
            for place in range(count):
                lane = waiting[place]
                state = states[first_state + lane]
                if not together:
                    own = rivals.weights[trial] if side else candidates[lane]
                    first = run_alone(own, sizes, convolutions, windows[side, lane], alone)
                for index in range(len(outputs)):
                    outputs[index] = (
                        dense[first + index, lane] if together else alone[first + index]
                    )
                if game.action_count:
                    game.legal(state, mask)
                decide(bounds, outputs, mask, action)
                if game.players == 2 and game.action_count:
                    key = arena.derive_key(seed, state["steps"])
                    if state["steps"] < plies or (side and key % 1024 < rivals.noise[trial] * 1024):
                        action[0] = arena.random_action(mask, key)
                game.step(state, actions[0])
        for lane in range(lanes):
            state, sign = states[first_state + lane], 1 - 2 * seat
            rival_score = state["score"][game.players - 1] if game.players == 2 else 0.0
            ends[0, lane, trial] = sign * (state["score"][0] - rival_score)
            ends[1, lane, trial] = sign * game.shaping(state)
            ends[2, lane, trial] = state["done"] and not state["truncated"]
    return ends, moves


@arena.kernel
def _fill_lanes(columns: Array, weights: Array) -> None:
    for index in range(len(weights)):
        for lane in range(columns.shape[1]):
            columns[index, lane] = weights[index]
