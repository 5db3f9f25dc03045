"""Plays a population's games on every core."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

import arena
from arena import Array, States
from arena_plugins.es.lanes import play_lanes
from arena_plugins.mlp.normaliser import add_observations
from arena_plugins.mlp.policy import Policy, Population, blank_actions

_LANES = 64
_threads = cache(ThreadPoolExecutor)  # A generation can take less time than starting threads.


class Generation:
    """Candidates, who all play the same games. In self-play, `centre` is their rival."""

    def __init__(
        self, training: arena.Training, policy: Policy, candidates: Array, centre: Array
    ) -> None:
        self._training = training
        self._game = training.game
        self._policy = policy
        self._candidates = candidates
        self._centre = centre
        self.steps = 0
        self.sums = np.zeros((3, policy.scaling.shape[1]))
        """Of some of the observations seen; see `Normaliser.sums`."""

    def play_episodes(self, seeds: Array) -> Array:
        """The results of whole episodes, with shaping: (candidates, seeds)."""
        if self._training.opponent:
            return self._play_opponent(seeds)
        scores, shaping, _ = self._play_trials(seeds, None, self._game.rules.max_steps)
        return scores + shaping

    def play_stretches(self, starts: States, steps: int) -> Array:
        """After some steps from each start: the score, the shaping, and whether the game ended.

        Each is (candidates, starts).
        """
        return self._play_trials(np.zeros(len(starts), np.int64), starts, steps)

    def advance(self, states: States, steps: int) -> None:
        """Let the centre play on in `states`."""
        weights = np.repeat(self._centre[:, None], len(states), axis=1)
        self.steps += self._run(states, weights, np.zeros(1, np.int64), steps)[1]

    def _play_trials(self, seeds: Array, starts: States | None, steps: int) -> Array:
        game, training = self._game, self._training
        lanes = min(_LANES, training.games_at_once)
        squads = [slice(first, first + lanes) for first in range(0, len(self._candidates), lanes)]
        weights = [np.ascontiguousarray(self._candidates[squad].T) for squad in squads]
        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        groups = min(len(seeds), training.jobs) if game.compiled else len(seeds)
        parts = [
            (squad, trials)
            for squad in range(len(squads))
            for trials in np.array_split(np.arange(len(seeds)), groups)
        ]

        def play(part: tuple[int, Array]) -> tuple[Array, int, Array]:
            squad, trials = part
            each = trials.repeat(weights[squad].shape[1])
            states = arena.start_states(game, seeds[each]) if starts is None else starts.take(each)
            return self._run(states, weights[squad], seeds[trials], steps)

        mapping = _threads(training.jobs).map if game.compiled and training.jobs > 1 else map
        results = np.zeros((3, len(self._candidates), len(seeds)))
        for (squad, trials), (ends, moves, sums) in zip(parts, mapping(play, parts), strict=True):
            results[:, squads[squad], trials] = ends
            self.steps += moves
            for trial_sums in sums:  # One at a time, to round alike on any number of cores.
                self.sums += trial_sums
        return results

    def _run(
        self, states: States, weights: Array, seeds: Array, steps: int
    ) -> tuple[Array, int, Array]:
        game = self._game
        rival = np.repeat(self._centre[:, None], weights.shape[1] * (game.players - 1), axis=1)
        sums = np.zeros((len(seeds), *self.sums.shape))
        ends, moves = play_lanes(
            game,
            states,
            *self._policy,
            (weights, rival),
            seeds,
            steps,
            game.rules.opening_plies,
            game.blank_observations(1)[0],
            blank_actions(game, 1),
            sums,
        )
        return ends, moves, sums

    def _play_opponent(self, seeds: Array) -> Array:
        """An opponent cannot be compiled in, so the host steps these games."""
        owners = np.arange(len(self._candidates)).repeat(len(seeds))
        seeds, results = np.tile(seeds, len(self._candidates)), np.zeros(len(owners))
        for first in range(0, len(owners), self._training.games_at_once):
            part = slice(first, first + self._training.games_at_once)
            agent = Population(self._game, self._policy, self._candidates, owners[part])
            results[part], moves = self._training.play(_Watched(agent, self.sums), seeds[part])
            self.steps += moves
        return results.reshape(len(self._candidates), -1)


class _Watched(arena.Agent):
    """Adds up the observations that an agent is shown."""

    def __init__(self, agent: Population, sums: Array) -> None:
        self._agent, self._sums = agent, sums

    def act(self, batch: arena.Batch) -> Array:
        add_observations(self._sums, batch.observations.reshape(len(batch), -1))
        return self._agent.act(batch)
