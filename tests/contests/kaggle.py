"""What the tests of `kaggle` share: the interpreter that has the package, and its own verdicts."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

import pytest

import arena
from arena_games.kaggle_bridge import kaggle

_VENV = Path(__file__).parents[2] / ".venv/kaggle"
PYTHON = _VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
needs_kaggle = pytest.mark.skipif(
    not PYTHON.exists(), reason="needs kaggle-environments: make .venv/kaggle/installed"
)

_ENV_RUN = """
import json, random, sys
import numpy
from kaggle_environments import make

results = []
for name, configuration, seed, files in json.load(sys.stdin):
    keys = make(name).specification.configuration
    configuration = {key: seed for key in ("seed", "randomSeed") if key in keys} | configuration
    random.seed(seed)
    numpy.random.seed(seed)
    steps = make(name, configuration).run(files)
    asked = [(a, b) for old, new in zip(steps, steps[1:]) for a, b in zip(old, new)]
    actions = [new.action for old, new in asked if old.status == "ACTIVE"]
    results.append({"scores": [agent.reward for agent in steps[-1]], "actions": actions})
print(json.dumps(results, default=str))
"""


def game(name, **options):
    typed = "".join(f",{key}={value}" for key, value in options.items())
    return f"kaggle:{name},python='{PYTHON}'{typed}"


def rules_of(name, **options):
    return kaggle(name, python=arena.Command.model_validate(PYTHON), **options)


def env_run(name, configuration, lines):
    """What the package makes of each stored game's seed and files, by the manual's recipe."""
    games = [
        [name, configuration, line["seed"] % 2**31, [f"{label}.py" for label in line["players"]]]
        for line in lines
    ]
    printed = subprocess.check_output([PYTHON, "-c", _ENV_RUN], input=json.dumps(games), text=True)
    return json.loads(printed.splitlines()[-1])


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")
    return list(files)
