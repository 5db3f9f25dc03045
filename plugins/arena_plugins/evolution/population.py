"""Scores a population on every core, or on a cluster, with the same result to the last bit."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

import arena
from arena import Array, States
from arena_plugins.evolution.trials import NO_RIVALS, Rivals, Trials
from arena_plugins.networks.policy import Policy, add_observations

_GROUP = 64  # Candidates whose networks run as one.
_TASKS_PER_WORKER = 2  # So that a worker with short games can take on more.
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

    def play_episodes(
        self, seeds: Array, rivals: Rivals | None = None, needs_sums: bool = True
    ) -> Array:
        """The results of whole episodes, with shaping: (candidates, seeds).

        Self-play needs `rivals`. Unless `needs_sums`, a cluster may leave `sums` empty.
        """
        if self._training.opponent or self._policy.view:
            return self._play_hosted(seeds, needs_sums)
        steps = self._game.rules.max_steps
        scores, shaping, _ = self._play_trials(seeds, None, steps, rivals or NO_RIVALS)
        return scores + shaping

    def play_stretches(self, starts: States, steps: int) -> Array:
        """After some steps from each start: the score, the shaping, and whether the game ended.

        Each is (candidates, starts).
        """
        return self._play_trials(np.zeros(len(starts), np.int64), starts, steps, NO_RIVALS)

    def advance(self, states: States, weights: Array, steps: int) -> None:
        """Let one set of weights play on in `states`."""
        copies = np.tile(weights, (len(states), 1))
        trial = Trials(copies, NO_RIVALS, np.zeros(1, np.int64), None, steps)
        self.steps += trial.play_on(self._game, self._policy, states)[1]

    def _play_trials(
        self, seeds: Array, starts: States | None, steps: int, rivals: Rivals
    ) -> Array:
        game, training = self._game, self._training
        size = min(_GROUP, training.games_at_once)
        groups = [slice(first, first + size) for first in range(0, len(self._candidates), size)]
        # A plain-Python game may cap how many are in progress, and gains nothing from threads.
        cores = training.workers or training.jobs
        shares = min(len(seeds), cores) if game.compiled else len(seeds)
        places = [
            (group, trials)
            for group in groups
            for trials in np.array_split(np.arange(len(seeds)), shares)
        ]
        parts = [
            Trials(
                self._candidates[group],
                Rivals(*(field[trials] for field in rivals)) if game.players == 2 else rivals,
                seeds[trials],
                None if starts is None else np.take(starts, trials),
                steps,
            )
            for group, trials in places
        ]
        results = np.zeros((3, len(self._candidates), len(seeds)))
        for (group, trials), (ends, moves, sums) in zip(places, self._play(parts), strict=True):
            results[:, group, trials] = ends
            self.steps += moves
            for trial_sums in sums:  # One at a time, to round alike on any number of cores.
                self.sums += trial_sums
        return results

    def _play(self, parts: list[Trials]) -> Iterable[tuple[Array, int, Array]]:
        game, training, policy = self._game, self._training, self._policy
        if training.workers:
            shares = ([parts[index] for index in share] for share in self._shares(len(parts)))
            tasks = [training.submit(_play_parts, policy, share) for share in shares]
            return [played for task in tasks for played in task.result()]
        mapping = _threads(training.jobs).map if game.compiled and training.jobs > 1 else map
        return mapping(lambda part: part.play(game, policy), parts)

    def _shares(self, count: int) -> list[Array]:
        tasks = min(count, _TASKS_PER_WORKER * self._training.workers)
        return np.array_split(np.arange(count), tasks)

    def _play_hosted(self, seeds: Array, needs_sums: bool) -> Array:
        """The host steps these games: `Trials` has no opponent, no view and at most two sides."""
        owners = np.arange(len(self._candidates)).repeat(len(seeds))
        seeds = np.tile(seeds, len(self._candidates))
        if self._training.workers:
            results = self._play_hosted_on_cluster(owners, seeds, needs_sums)
        else:
            agent = _Candidates(self._policy, self._candidates, owners, self.sums)
            results, moves = agent.play(self._training, seeds)
            self.steps += moves
        return results.reshape(len(self._candidates), -1)

    def _play_hosted_on_cluster(self, owners: Array, seeds: Array, needs_sums: bool) -> Array:
        training, shares = self._training, self._shares(len(owners))
        tasks = []
        for games in shares:
            needed, theirs = np.unique(owners[games], return_inverse=True)
            agent = _Candidates(self._policy, self._candidates[needed], theirs, None)
            tasks.append(training.submit(_play_and_watch, agent, seeds[games], needs_sums))
        results, moves, watched = zip(*(task.result() for task in tasks), strict=True)
        self.steps += sum(moves)
        seen = [
            move._replace(games=games[move.games])
            for games, log in zip(shares, watched, strict=True)
            for move in log
        ]
        if seen:  # Added in the order in which one machine meets them, to round as it does.
            games, turns, observations = map(np.concatenate, zip(*seen, strict=True))
            order = np.lexsort((games, turns, games // training.games_at_once))
            add_observations(self.sums, observations[order])
        return np.concatenate(results)


class _Seen(NamedTuple):
    """One move in each of some games."""

    games: Array
    turns: Array
    observations: Array


class _Candidates(arena.Agent):
    """Game `i` is played by `weights[owners[i]]`. What they see is added to `sums`, or `log`."""

    def __init__(self, policy: Policy, weights: Array, owners: Array, sums: Array | None) -> None:
        self._policy, self._weights, self._owners, self._sums = policy, weights, owners, sums
        self.log: list[_Seen] | None = None
        self._first = self._turn = 0

    def play(self, training: arena.Training, seeds: Array) -> tuple[Array, int]:
        results, moves = np.zeros(len(seeds)), 0
        for first in range(0, len(seeds), training.games_at_once):
            part = slice(first, first + training.games_at_once)
            self._first, self._turn = first, 0
            results[part], made = training.play(self, seeds[part])
            moves += made
        return results, moves

    def act(self, batch: arena.Batch) -> Array:
        seen, games = self._policy.see(batch), self._first + batch.rows
        flat = seen.reshape(len(batch), -1)
        if self._sums is not None:
            add_observations(self._sums, flat)
        if self.log is not None:
            self.log.append(_Seen(games, np.full(len(games), self._turn), flat))
        self._turn += 1
        return self._policy.act(self._weights, self._owners[games], batch, seen)


def _play_parts(
    training: arena.Training, policy: Policy, parts: list[Trials]
) -> list[tuple[Array, int, Array]]:
    return [part.play(training.game, policy) for part in parts]


def _play_and_watch(
    training: arena.Training, agent: _Candidates, seeds: Array, watch: bool
) -> tuple[Array, int, list[_Seen]]:
    agent.log = [] if watch else None
    return *agent.play(training, seeds), agent.log or []


def check_population(population: int, weights_each: int, limit: int = 100_000_000) -> None:
    if population * weights_each > limit:
        raise arena.InputError(
            f"population={population} of {weights_each:,} weights each is past the limit of "
            f"{limit:,} in all"
        )
