"""The loop in which candidates play in step, so that their networks run as one."""

from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game
from arena_plugins.networks.compiled import Layout, forward_columns, forward_one
from arena_plugins.networks.policy import Policy, add_observations, decide, remember


class Rivals(NamedTuple):
    """Whom the candidates meet in each trial of a two-player game."""

    weights: Array
    """A row for each trial."""
    seats: Array
    """The seat that is left to the candidates."""
    noise: Array
    """The share of the rival's moves that are random, if actions are discrete."""


NO_RIVALS = Rivals(np.zeros((0, 0), np.float32), np.zeros(0, np.int64), np.zeros(0))


@blames_game
@arena.kernel
def _play(
    game: Game,
    states: States,
    layout: Layout,
    scaling: Array,
    bounds: Array,
    candidates: Array,
    rivals: Rivals,
    seeds: Array,
    most_steps: int,
    opening_plies: int,
    observation: Array,
    actions: Array,
    sums: Array,
) -> tuple[Array, int]:
    """Play on from `states`: one trial for each seed, in which each row of weights has a game.

    Returns the candidates' scores (with two players, leads), their shaping and whether each
    game really ended, as (3, candidates, trials); and the number of moves made.
    """
    size, inputs = len(candidates), layout.inputs
    transposed = np.ascontiguousarray(candidates.T)
    sides = transposed, np.zeros((len(transposed) * (game.players - 1), size), np.float32)
    seen, action = observation.reshape((1, -1)), actions.reshape(-1)
    mask, first = np.zeros(game.action_count, np.bool_), layout.first_output
    activations = np.zeros((layout.activations, size), np.float32)
    alone = np.zeros(layout.activations, np.float32)
    outputs = alone[first:]
    waiting = np.zeros(size, np.int64)
    ends, moves = np.zeros((3, size, len(seeds))), 0
    for trial in range(len(seeds)):
        seed, first_state = seeds[trial], trial * size
        seat = rivals.seats[trial] if game.players == 2 else 0
        if game.players == 2:
            _fill_columns(sides[1], rivals.weights[trial])
        plies = arena.derive_key(seed, -3) % (opening_plies + 1)
        windows = np.zeros((game.players, size, inputs), np.float32)
        last_move = -1
        for turn in range(most_steps * game.players):
            side, count = turn % game.players, 0
            for member in range(size):
                state = states[first_state + member]
                if not state["done"] and state["player"] == seat ^ side:
                    for index in range(seen.shape[1]):
                        seen[0, index] = 0
                    game.observe(state, observation)
                    if count == 0:
                        add_observations(sums[trial], seen)
                    remember(scaling, windows[side, member], seen[0])
                    for index in range(inputs):
                        activations[index, member] = windows[side, member, index]
                    waiting[count] = member
                    count += 1
            if count == 0:
                if turn - last_move >= game.players:
                    break
                continue
            last_move, moves = turn, moves + count
            # Every column costs the same, so the last few survivors are quicker one by one.
            together = count > 2 + size // 5
            if together:
                forward_columns(sides[side], layout, activations)
            for place in range(count):
                member = waiting[place]
                state = states[first_state + member]
                if together:
                    for index in range(len(outputs)):
                        outputs[index] = activations[first + index, member]
                else:
                    own = rivals.weights[trial] if side else candidates[member]
                    forward_one(own, layout, windows[side, member], alone)
                if game.action_count:
                    game.legal(state, mask)
                decide(bounds, outputs, mask, action)
                if game.players == 2 and game.action_count:
                    key = arena.derive_key(seed, state["steps"])
                    if state["steps"] < plies or (side and key % 1024 < rivals.noise[trial] * 1024):
                        action[0] = arena.random_action(mask, key)
                game.step(state, actions[0])
        for member in range(size):
            state, sign = states[first_state + member], 1 - 2 * seat
            rival_score = state["score"][game.players - 1] if game.players == 2 else 0.0
            ends[0, member, trial] = sign * (state["score"][0] - rival_score)
            ends[1, member, trial] = sign * game.shaping(state)
            ends[2, member, trial] = state["done"] and not state["truncated"]
    return ends, moves


@arena.kernel
def _fill_columns(columns: Array, weights: Array) -> None:
    for index in range(len(weights)):
        for member in range(columns.shape[1]):
            columns[index, member] = weights[index]


class Trials(NamedTuple):
    """Some candidates, who each play on from the same starts."""

    candidates: Array
    rivals: Rivals
    seeds: Array
    starts: States | None
    """One for each seed, or None to begin new games."""
    steps: int

    def play(self, game: Game, policy: Policy) -> tuple[Array, int, Array]:
        each = np.arange(len(self.seeds)).repeat(len(self.candidates))
        if self.starts is None:
            return self.play_on(game, policy, arena.start_states(game, self.seeds[each]))
        return self.play_on(game, policy, np.take(self.starts, each))

    def play_on(self, game: Game, policy: Policy, states: States) -> tuple[Array, int, Array]:
        """What `_play` returns, and each trial's sums of some of the observations seen."""
        sums = np.zeros((len(self.seeds), 3, policy.scaling.shape[1]))
        ends, moves = _play(
            game,
            states,
            policy.layout,
            policy.scaling,
            policy.bounds,
            self.candidates,
            self.rivals,
            self.seeds,
            self.steps,
            game.rules.opening_plies,
            game.blank_observations(1)[0],
            policy.blank_actions(1),
            sums,
        )
        return ends, moves, sums
