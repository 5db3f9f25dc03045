"""Plays a population's games on every core."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

import arena
from arena import Array, States
from arena_plugins.mlp.normaliser import add_observations
from arena_plugins.mlp.policy import Policy, Population, blank_actions
from arena_plugins.population.lanes import Rivals, play_lanes

_LANES = 64
_NO_RIVALS = Rivals(np.zeros((0, 0), np.float32), np.zeros(0, np.int64), np.zeros(0))
_threads = cache(ThreadPoolExecutor)  # A generation can take less time than starting threads.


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
        if self._training.opponent:
            return self._play_opponent(seeds)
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
        lanes = min(_LANES, training.games_at_once)
        squads = [slice(first, first + lanes) for first in range(0, len(self._candidates), lanes)]
        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        groups = min(len(seeds), training.jobs) if game.compiled else len(seeds)
        parts = [
            (squad, trials)
            for squad in squads
            for trials in np.array_split(np.arange(len(seeds)), groups)
        ]

        def play(part: tuple[slice, Array]) -> tuple[Array, int, Array]:
            squad, trials = part
            candidates = self._candidates[squad]
            each = trials.repeat(len(candidates))
            states = arena.start_states(game, seeds[each]) if starts is None else starts.take(each)
            met = Rivals(*(field[trials] for field in rivals)) if game.players == 2 else rivals
            return self._run(states, candidates, met, seeds[trials], steps)

        mapping = _threads(training.jobs).map if game.compiled and training.jobs > 1 else map
        results = np.zeros((3, len(self._candidates), len(seeds)))
        for (squad, trials), (ends, moves, sums) in zip(parts, mapping(play, parts), strict=True):
            results[:, squad, trials] = ends
            self.steps += moves
            for trial_sums in sums:  # One at a time, to round alike on any number of cores.
                self.sums += trial_sums
        return results

    def _run(
        self, states: States, candidates: Array, rivals: Rivals, seeds: Array, steps: int
    ) -> tuple[Array, int, Array]:
        game = self._game
        sums = np.zeros((len(seeds), *self.sums.shape))
        ends, moves = play_lanes(
            game,
            states,
            *self._policy,
            candidates,
            rivals,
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
