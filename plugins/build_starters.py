"""Retrains the starter models. Budgets are in steps, so one machine always gets the same weights.

Usage: python plugins/build_starters.py [LEARNER[/GAME]...]
"""

import os
import shutil
import sys
import tempfile

import arena
from arena_plugins import STARTERS

FIVE_FOUR_TUPLES = "0-1-2-3/4-5-6-7/0-1-4-5/1-2-5-6/5-6-9-10"
STEPS = {
    ("rl-mlp", "connect4"): 3_000_000,
    ("es-agent", "flappy"): 600_000_000,
    ("es-agent", "2048"): 20_000_000,
    ("ddqn", "connect4"): 1_500_000,
    ("ddqn", "flappy"): 500_000,
    ("ddqn", "2048"): 1_500_000,
    ("ddqn", "zelda"): 1_200_000,
    ("ddqn", "snakes"): 1_000_000,
    ("ppo", "tictactoe"): 500_000,
    ("maddpg", "pursuit"): 1_500_000,
    ("cnn-player", "minecraft"): 500_000,
    # Short tuples fit in 1 MB, and a dense network keeps a league quick.
    (f"td-agent:levels=14,restarts=0,tuples={FIVE_FOUR_TUPLES}", "2048"): 40_000_000,
    ("td-agent:tuples=29x6", "connect4"): 20_000_000,
    ("nnue", "connect4"): 14_000_000,
    ("nnue", "othello"): 3_000_000,
    ("alphazero:network=dense", "connect4"): 600_000,
}


def main(wanted: list[str]) -> None:
    for (agent, game), steps in STEPS.items():
        learner = agent.partition(":")[0]
        if learner in wanted or f"{learner}/{game}" in wanted or not wanted:
            with tempfile.TemporaryDirectory() as home:
                os.environ["ARENA_HOME"] = home
                trained = arena.train(game, agent, steps=steps, seed=0)
                (STARTERS / learner).mkdir(parents=True, exist_ok=True)
                shutil.copy(trained.path, STARTERS / learner / f"{game}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
