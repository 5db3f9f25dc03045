"""Trains `ppo` and `maddpg` from scratch with default options, and scores them on unseen seeds.

Usage: python benchmarks/policy_learners.py [cartpole] [lander] [flappy] [sb3] [pursuit]
`lander` needs Box2D, and `sb3` Stable-Baselines3. Each run stops once validation is clear of its
target. `pursuit` has a budget of steps, so its scores are the same every time.
"""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import arena
from arena_games.flappy import flappy as flappy_rules
from targets import Row, chosen, report
from trials import mean_score, score_rows, train

SEEDS = range(1, 4)
PIPES, SPEED_UP = 100, 5
SB3_PATIENCE, SB3_STEPS_PER_SCORE = 6, 32_768


def cartpole() -> Iterator[Row]:
    game, seeds = "gym:CartPole-v1", range(1, 6)
    yield from score_rows(game, "ppo", seconds=15, target=475, stop_at=500, seeds=seeds)


def lander() -> Iterator[Row]:
    game = "gym:LunarLander-v3"
    yield from score_rows(game, "ppo", seconds=180, target=200, stop_at=245, seeds=SEEDS)


def flappy() -> Iterator[Row]:
    yield from score_rows("flappy", "ppo", seconds=60, target=PIPES, stop_at=160, seeds=SEEDS)


def unshaped() -> arena.Rules:
    """Flappy with the rewards that `gym_env` gives: pipes alone."""
    return replace(flappy_rules(), shaping=lambda state: 0.0)


def sb3() -> Iterator[Row]:
    """Each stops at its first score of 100, and our model must then repeat that on unseen seeds.

    Our time includes validation. Theirs is learning alone, until 6 times our slower run.
    """
    for seed in SEEDS:
        ours = {}
        for name, game in {"flappy": "flappy", "flappy unshaped": f"{__file__}:unshaped"}.items():
            model, _ = train(game, "ppo", seed, time=60, target=PIPES, jobs=1)
            ours[name] = mean_score(game, model), model.info.curve[-1].seconds
        limit = SB3_PATIENCE * max(seconds for _, seconds in ours.values())
        best, theirs, steps = sb3_flappy(seed, limit)
        rival = f"{best:.0f} in {theirs:.0f} s ({steps:,} steps)"
        for name, (pipes, seconds) in ours.items():
            yield (
                f"`ppo`; Stable-Baselines3's PPO, {name}, seed {seed}",
                f"{pipes:.0f} in {seconds:.0f} s; {rival}",
                f"{PIPES} pipes in 1/{SPEED_UP} of their time",
                pipes >= PIPES and seconds * SPEED_UP <= theirs,
            )


def sb3_flappy(seed: int, limit: float) -> tuple[float, float, int]:
    """Its best score, seconds and steps, with its defaults, on 8 games that it normalises."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    torch.set_num_threads(1)
    games = VecNormalize(DummyVecEnv([lambda: arena.gym_env("flappy")] * 8))
    model = PPO("MlpPolicy", games, n_steps=2048 // 8, seed=seed, device="cpu")
    weights, scaling = (Path(os.environ["ARENA_HOME"], name) for name in ("sb3.zip", "sb3.pkl"))
    best = seconds = 0.0
    while best < PIPES and seconds < limit:
        started = time.perf_counter()
        model.learn(SB3_STEPS_PER_SCORE, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        model.save(weights)
        games.save(str(scaling))
        played = arena.match("flappy", f"sb3:{weights},normalize={scaling}", games=32, jobs=1)
        best = max(best, played.standings[0].mean_score)
    return best, seconds, model.num_timesteps


def pursuit() -> Iterator[Row]:
    """The plain learner differs only in its critic, which sees one seat, as DDPG's does."""
    low, high = (mean_score("pursuit", agent, 1000) for agent in ("random", "scripted"))

    def trial(learner: str, seed: int, **budget: float) -> tuple[arena.Trained, float, str, str]:
        model, cost = train("pursuit", learner, seed, jobs=1, **budget)
        caught = mean_score("pursuit", model, 1000)
        share = (caught - low) / (high - low)
        what = f"`{learner}`, pursuit, seed {seed}: from {low:.2f} to {high:.2f}"
        return model, share, what, f"{share:.0%} ({caught:.2f}) in {cost}"

    for seed in SEEDS:
        model, share, *row = trial("maddpg", seed, steps=1_500_000, target=low + 0.8 * (high - low))
        last = model.info.curve[-1]
        yield *row, "75% in 15 min", share >= 0.75 and last.seconds <= 900
        _, share, *row = trial("maddpg:critic=own", seed, steps=last.steps)
        yield *row, "under 75% in those steps", share < 0.75


if __name__ == "__main__":
    sys.exit(report(*chosen([cartpole, lander, flappy, sb3, pursuit])))
