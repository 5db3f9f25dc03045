"""Retrains the starter models. Budgets are in steps, so one machine always gets the same weights.

Usage: python plugins/build_starters.py [LEARNER...]
"""

import os
import shutil
import sys
import tempfile

import arena
from arena_plugins import STARTERS

STEPS = {
    ("rl-mlp", "connect4"): 3_000_000,
    ("es-agent", "flappy"): 600_000_000,
}


def main(wanted: list[str]) -> None:
    for (learner, game), steps in STEPS.items():
        if learner in wanted or not wanted:
            with tempfile.TemporaryDirectory() as home:
                os.environ["ARENA_HOME"] = home
                trained = arena.train(game, learner, steps=steps, seed=0)
                (STARTERS / learner).mkdir(parents=True, exist_ok=True)
                shutil.copy(trained.path, STARTERS / learner / f"{game}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
