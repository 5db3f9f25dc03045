"""The same work in other libraries.

`make test` installs open-spiel, pettingzoo and stable-baselines3. The rows for pgx and envpool are
skipped unless you install those too.
"""

import importlib.util
import random
import sys
import time
from typing import NamedTuple

import gymnasium
import numpy as np
import pettingzoo
import pyspiel


class Rates(NamedTuple):
    games: float
    moves: float


def installed(package: str) -> bool:
    found = importlib.util.find_spec(package) is not None
    if not found:
        print(f"Skipping the rows for {package}: pip install {package}", file=sys.stderr)
    return found


def open_spiel_games(
    count: int = 200_000, name: str = "connect_four", clock=time.perf_counter
) -> float:
    """Random games a second, played by its C++ loop."""
    game = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]
    started = clock()
    for seed in range(count):
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
    return count / (clock() - started)


def pgx_games(batch: int = 1024, turns: int = 2000) -> float:
    """Connect Four in one jitted loop, in which a finished game restarts at once."""
    import jax  # Its threads must begin after the caller has chosen their core.
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    game = pgx.make("connect_four")
    step = jax.vmap(auto_reset(game.step, game.init))

    def turn(states, key):
        choice, chance = jax.random.split(key)
        actions = act_randomly(choice, states.legal_action_mask)
        states = step(states, actions, jax.random.split(chance, batch))
        return states, states.terminated.sum()

    key = jax.random.PRNGKey(0)
    start = jax.vmap(game.init)(jax.random.split(key, batch)), jax.random.split(key, turns)
    play = jax.jit(lambda *start: jnp.sum(jax.lax.scan(turn, *start)[1])).lower(*start).compile()
    started = time.perf_counter()
    return int(play(*start)) / (time.perf_counter() - started)


def envpool_rates(name: str, batch: int = 1024, turns: int = 2000) -> Rates:
    """Random play on one thread, a second of processor time. Choosing the moves is not timed."""
    import envpool

    envs = envpool.make(name, env_type="gymnasium", num_envs=batch, num_threads=1, seed=0)
    rng, (_, info) = np.random.default_rng(0), envs.reset()
    games = moves = seconds = 0
    for _ in range(turns):
        legal = info["legal_action_mask"]
        actions = (rng.random(legal.shape) + legal).argmax(axis=1).astype(np.int32)
        started = time.process_time()
        _, _, terminated, _, info = envs.step(actions)
        seconds += time.process_time() - started
        games += np.count_nonzero(terminated)
        moves += np.count_nonzero(info["elapsed_step"])  # A finished game uses a turn to restart.
    return Rates(games / seconds, moves / seconds)


def pettingzoo_games(count: int = 1000) -> float:
    env, rng = pettingzoo.make("aec", "classic/connect_four_v3"), random.Random(0)
    started = time.perf_counter()
    for seed in range(count):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            legal = observation["action_mask"].nonzero()[0].tolist()
            env.step(None if terminated or truncated else rng.choice(legal))
    return count / (time.perf_counter() - started)


def sb3_cartpole(seed: int, goal: float) -> tuple[float, float]:
    """Seconds of learning, and the last score, for DQN with its zoo's settings for CartPole.

    It stops at `goal`, or after its 50,000 steps. Scoring is not timed.
    """
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    class SequentialComparison(BaseCallback):
        score = seconds = 0.0

        def _on_step(self) -> bool:
            if self.num_timesteps % 2500 == 0:
                started = time.perf_counter()
                env = Monitor(gymnasium.make("CartPole-v1"))
                self.score, _ = evaluate_policy(self.model, env, 10)
                self.seconds += time.perf_counter() - started
            return self.score < goal

    torch.set_num_threads(1)
    model = DQN(
        "MlpPolicy",
        "CartPole-v1",
        learning_rate=2.3e-3,
        batch_size=64,
        buffer_size=100_000,
        learning_starts=1000,
        target_update_interval=10,
        train_freq=256,
        gradient_steps=128,
        exploration_fraction=0.16,
        exploration_final_eps=0.04,
        policy_kwargs={"net_arch": [256, 256]},
        seed=seed,
        device="cpu",
    )
    judge, started = SequentialComparison(), time.perf_counter()
    model.learn(50_000, judge)
    return time.perf_counter() - started - judge.seconds, judge.score
