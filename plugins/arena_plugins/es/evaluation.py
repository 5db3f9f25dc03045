"""Plays a population's games inside one kernel, on every core."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

import arena
from arena import Array, Game, States
from arena_plugins.mlp.normaliser import add_observations
from arena_plugins.mlp.policy import Policy, Population, blank_actions, decide, remember

_PARTS = 16  # Fixed, so that sums are rounded alike on any number of cores.
_RIVAL_NOISE = 0.25  # In self-play, the share of random moves that keeps the rival varied.


@dataclass(frozen=True)
class Evaluation:
    fitness: Array
    """Each candidate's mean result."""
    steps: int
    sums: Array
    """Of the observations seen; see `Normaliser.sums`."""


def evaluate(
    training: arena.Training, policy: Policy, candidates: Array, rival: Array, seeds: Array
) -> Evaluation:
    """Every candidate plays the same seeds: alone, against the opponent, or against `rival`."""
    game = training.game
    owners = np.arange(len(candidates)).repeat(len(seeds))
    episode_seeds = np.tile(seeds, len(candidates))
    seats = np.tile(np.arange(len(seeds)) % game.players, len(candidates))
    compiled = game.compiled and training.opponent is None
    size = min(-(-len(owners) // (_PARTS if compiled else 1)), training.games_at_once)
    parts = [slice(start, start + size) for start in range(0, len(owners), size)]

    def play(part: slice) -> tuple[Array, int, Array]:
        sums = np.zeros((3, policy.scaling.shape[1]))
        if training.opponent:  # It cannot be compiled in, so the host steps these games.
            agent = _Watched(Population(game, policy, candidates, owners[part]), sums)
            return *training.play(agent, episode_seeds[part]), sums
        states = arena.start_states(game, episode_seeds[part])
        results = _play(
            game,
            states,
            (policy, candidates, rival),
            (owners[part], seats[part], episode_seeds[part], game.rules.opening_plies),
            game.blank_observations(1)[0],
            blank_actions(game, 1),
            sums,
        )
        return results, int(sums[0, 0]), sums

    if compiled and training.jobs > 1:
        with ThreadPoolExecutor(training.jobs) as threads:
            results, steps, sums = zip(*threads.map(play, parts), strict=True)
    else:
        results, steps, sums = zip(*map(play, parts), strict=True)
    fitness = np.concatenate(results).reshape(len(candidates), -1).mean(axis=1)
    return Evaluation(fitness, sum(steps), np.sum(sums, axis=0))


class _Watched(arena.Agent):
    """Adds up the observations that an agent is shown."""

    def __init__(self, agent: Population, sums: Array) -> None:
        self._agent, self._sums = agent, sums

    def act(self, batch: arena.Batch) -> Array:
        add_observations(self._sums, batch.observations.reshape(len(batch), -1))
        return self._agent.act(batch)


@arena.kernel
def _play(
    game: Game,
    states: States,
    players: tuple[Policy, Array, Array],
    episodes: tuple[Array, Array, Array, int],
    observation: Array,
    actions: Array,
    sums: Array,
) -> Array:
    """Play each state to its end. Returns the candidate's shaped score, or its lead."""
    policy, candidates, rival = players
    owners, seats, seeds, opening_plies = episodes
    seen, action = observation.reshape((1, -1)), actions.reshape(-1)
    mask = np.zeros(game.action_count, np.bool_)
    activations = np.zeros(policy.sizes.sum(), np.float32)
    results = np.zeros(len(states))
    for episode in range(len(states)):
        state, seat = states[episode], seats[episode]
        windows = np.zeros((game.players, policy.sizes[0]), np.float32)
        while not state["done"]:
            player = state["player"]
            seen[0, :] = 0
            game.observe(state, observation)
            if game.action_count:
                game.legal(state, mask)
            remember(policy, windows[player], seen[0])
            add_observations(sums, seen)
            weights = candidates[owners[episode]] if player == seat else rival
            decide(policy, weights, windows[player], mask, activations, action)
            if game.players == 2 and game.action_count:
                key = arena.derive_key(seeds[episode], state["steps"])
                noisy = player != seat and key % 1024 < _RIVAL_NOISE * 1024
                if noisy or state["steps"] < seeds[episode] // 4 % (opening_plies + 1):
                    action[0] = arena.random_action(mask, key)
            game.step(state, actions[0])
        lead = state["score"][0] + game.shaping(state)
        if game.players == 2:
            lead -= state["score"][game.players - 1]
        results[episode] = lead if seat == 0 else -lead
    return results
