"""Decides whether a used environment, once reset, plays as a new one would."""

import multiprocessing
import pickle
import sys

from gymnasium.envs.registration import EnvSpec

from arena_games.foreign.episodes import EnvironmentPool
from arena_games.gym_bridge.rules import GymEpisode

_TRIAL_STEPS = 20
# They keep their Box2D world, whose past reorders contacts too rarely for a short trial to see.
_KEEP_THEIR_WORLD = ("BipedalWalker", "CarRacing")


def decide_reuse(spec: EnvSpec, pool: EnvironmentPool) -> None:
    """Also warns of an environment that does not repeat even when it is new."""
    pool.reuse = not spec.name.startswith(_KEEP_THEIR_WORLD)
    if not pool.reuse:
        return
    first, _, again = (_trial(pool, seed) for seed in (0, 1, 0))
    if first != again:
        pool.stop_reusing()
        if first != _trial(pool, 0) and multiprocessing.parent_process() is None:
            print(
                f"gym:{spec.id} plays differently from the same seed, so its runs will not repeat "
                "or replay. It should draw all chance from self.np_random, after "
                "super().reset(seed=seed).",
                file=sys.stderr,
            )


def _trial(pool: EnvironmentPool, seed: int) -> list[bytes]:
    episode = GymEpisode(pool, seed)
    seen = [pickle.dumps(episode.observation)]
    while len(seen) <= _TRIAL_STEPS and not (episode.terminated or episode.truncated):
        episode.act(episode.environment.action_space.sample())
        seen.append(pickle.dumps((episode.observation, episode.reward)))
    return seen
