"""Scores a population: its candidates play in step, so their networks run as one, on every core."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

import arena
from arena import Array, Game, States
from arena_plugins.common.faults import blames_game
from arena_plugins.networks.compiled import Layout, forward_columns, forward_one
from arena_plugins.networks.policy import Policy, add_observations, decide, remember

_GROUP = 64  # Candidates whose networks run as one.
_threads = cache(ThreadPoolExecutor)  # A generation can take less time than starting threads.


class Rivals(NamedTuple):
    """Whom the candidates meet in each trial of a two-player game."""

    weights: Array
    """A row for each trial."""
    seats: Array
    """The seat that is left to the candidates."""
    noise: Array
    """The share of the rival's moves that are random, if actions are discrete."""


_NO_RIVALS = Rivals(np.zeros((0, 0), np.float32), np.zeros(0, np.int64), np.zeros(0))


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


class Generation:
    """Candidates, who all play the same games."""

    def __init__(self, training: arena.Training, policy: Policy, candidates: Array) -> None:
        self._training = training
        self._game = training.game
        self._policy = policy
        self._candidates = candidates
        self.steps = 0
        self.sums = np.zeros((3, policy.scaling.shape[1]))
        """Of some of the observations seen; see `Normaliser.sums`."""

    def play_episodes(self, seeds: Array, rivals: Rivals | None = None) -> Array:
        """The results of whole episodes, with shaping: (candidates, seeds).

        Self-play needs `rivals`.
        """
        if self._training.opponent or self._policy.view:
            return self._play_hosted(seeds)
        steps = self._game.rules.max_steps
        scores, shaping, _ = self._play_trials(seeds, None, steps, rivals or _NO_RIVALS)
        return scores + shaping

    def play_stretches(self, starts: States, steps: int) -> Array:
        """After some steps from each start: the score, the shaping, and whether the game ended.

        Each is (candidates, starts).
        """
        return self._play_trials(np.zeros(len(starts), np.int64), starts, steps, _NO_RIVALS)

    def advance(self, states: States, weights: Array, steps: int) -> None:
        """Let one set of weights play on in `states`."""
        copies = np.tile(weights, (len(states), 1))
        self.steps += self._run(states, copies, _NO_RIVALS, np.zeros(1, np.int64), steps)[1]

    def _play_trials(
        self, seeds: Array, starts: States | None, steps: int, rivals: Rivals
    ) -> Array:
        game, training = self._game, self._training
        size = min(_GROUP, training.games_at_once)
        groups = [slice(first, first + size) for first in range(0, len(self._candidates), size)]
        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        shares = min(len(seeds), training.jobs) if game.compiled else len(seeds)
        parts = [
            (group, trials)
            for group in groups
            for trials in np.array_split(np.arange(len(seeds)), shares)
        ]

        def play(part: tuple[slice, Array]) -> tuple[Array, int, Array]:
            group, trials = part
            candidates = self._candidates[group]
            each = trials.repeat(len(candidates))
            states = (
                arena.start_states(game, seeds[each]) if starts is None else np.take(starts, each)
            )
            met = Rivals(*(field[trials] for field in rivals)) if game.players == 2 else rivals
            return self._run(states, candidates, met, seeds[trials], steps)

        mapping = _threads(training.jobs).map if game.compiled and training.jobs > 1 else map
        results = np.zeros((3, len(self._candidates), len(seeds)))
        for (group, trials), (ends, moves, sums) in zip(parts, mapping(play, parts), strict=True):
            results[:, group, trials] = ends
            self.steps += moves
            for trial_sums in sums:  # One at a time, to round alike on any number of cores.
                self.sums += trial_sums
        return results

    def _run(
        self, states: States, candidates: Array, rivals: Rivals, seeds: Array, steps: int
    ) -> tuple[Array, int, Array]:
        game = self._game
        sums = np.zeros((len(seeds), *self.sums.shape))
        ends, moves = _play(
            game,
            states,
            self._policy.layout,
            self._policy.scaling,
            self._policy.bounds,
            candidates,
            rivals,
            seeds,
            steps,
            game.rules.opening_plies,
            game.blank_observations(1)[0],
            self._policy.blank_actions(1),
            sums,
        )
        return ends, moves, sums

    def _play_hosted(self, seeds: Array) -> Array:
        """The host steps these games: `_play` has no opponent, no view and at most two sides."""
        owners = np.arange(len(self._candidates)).repeat(len(seeds))
        seeds, results = np.tile(seeds, len(self._candidates)), np.zeros(len(owners))
        for first in range(0, len(owners), self._training.games_at_once):
            part = slice(first, first + self._training.games_at_once)
            agent = _Candidates(self._policy, self._candidates, owners[part], self.sums)
            results[part], moves = self._training.play(agent, seeds[part])
            self.steps += moves
        return results.reshape(len(self._candidates), -1)


class _Candidates(arena.Agent):
    """The game in row `i` is played by `weights[owners[i]]`. What they see is added to `sums`."""

    def __init__(self, policy: Policy, weights: Array, owners: Array, sums: Array) -> None:
        self._policy, self._weights, self._owners, self._sums = policy, weights, owners, sums

    def act(self, batch: arena.Batch) -> Array:
        seen = self._policy.see(batch)
        add_observations(self._sums, seen.reshape(len(batch), -1))
        return self._policy.act(self._weights, self._owners[batch.rows], batch, seen)


def check_population(population: int, weights_each: int, limit: int = 100_000_000) -> None:
    if population * weights_each > limit:
        raise arena.InputError(
            f"population={population} of {weights_each:,} weights each is past the limit of "
            f"{limit:,} in all"
        )
