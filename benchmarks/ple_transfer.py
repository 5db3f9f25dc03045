"""How much of its `flappy` score the starter `es-agent` keeps on PLE's own FlappyBird.

Needs the PyGame Learning Environment on PYTHONPATH. Prints a Markdown table, and exits 1 if the
target is missed.
"""

import os
import sys
import tempfile

import arena

AGENT, EPISODES, PIPES, TARGET = "es-agent", 30, 100, 0.9


def mean_pipes(game):
    (standing,) = arena.match(game, AGENT, games=EPISODES, seed=0).to_dict()["standings"]
    return standing["stats"]["pipes"]


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARENA_HOME"] = home
        original = mean_pipes(f"ple:FlappyBird,max_pipes={PIPES}")
        ours = mean_pipes(f"flappy:max_pipes={PIPES}")
    met = original >= TARGET * ours > 0
    what = f"`{AGENT}` on `ple:FlappyBird` against `flappy`, {EPISODES} episodes of {PIPES} pipes"
    measured = f"{original:.1f} against {ours:.1f} pipes, {original / max(ours, 1e-9):.0%}"
    print("| What | Measured | Target | |\n|---|---|---|---|")
    print(f"| {what} | {measured} | {TARGET:.0%} | {'' if met else 'missed'} |")
    return int(not met)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except arena.InputError as error:
        sys.exit(str(error))
