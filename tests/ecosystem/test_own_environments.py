"""Environments as people write them, in a file beside the command."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import arena

WALK = """
import random
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Text

class Walk(gymnasium.Env):
    action_space, observation_space = Discrete(2), Box(0, 9, (2,))

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.seen(), {}

    def step(self, action):
        self.steps += 1
        return self.seen(), self.reward(action), self.steps == 5, False, {}

    def seen(self):
        return np.array([self.steps, 0], np.float32)

    def reward(self, action):
        return action

class Changed(Walk):
    pass
CHANGE

gymnasium.register("Walk-v0", entry_point=Changed)
"""
GAME = "gym:walk:Walk-v0"


@pytest.fixture
def walk(monkeypatch):
    """Writes the environment, with some members replaced."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("ARENA_COMPILE", "0")
    yield lambda *members: Path("walk.py").write_text(
        WALK.replace("CHANGE", textwrap.indent("\n".join(members), "    "))
    )
    if module := sys.modules.pop("walk", None):
        del module.gymnasium.registry["Walk-v0"]


def test_it_plays_from_its_folder_and_a_run_cannot_go_on_once_it_is_edited(walk, cli):
    walk()
    script = Path(sys.executable).with_name("arena")  # Unlike `python -m`, it adds no path.
    command = ["match", GAME, "random", "--name", "run", "--games"]
    subprocess.run([script, *command, "4"], check=True, capture_output=True)
    walk("def reward(self, action): return -action")
    assert "the game's source code has changed" in cli(*command, 8, code=2).stderr
    walk()
    assert cli.json(*command, 8)["games"] == 8


def test_what_it_prints_stays_out_of_json(walk, cli):
    walk("print('hello')", "def reward(self, action): return __import__('os').write(1, b'step')")
    done = cli("match", GAME, "random", "--games", 2, "--json")
    assert json.loads(done.stdout)["games"] == 2
    assert "hello" in done.stderr
    assert "step" in done.stderr


@pytest.mark.parametrize("draw", ["random.random()", "np.random.random()"])
def test_draws_from_a_global_generator_repeat(walk, draw):
    walk(f"def reward(self, action): return {draw}")
    arena.match(GAME, "random", games=3, name="resumed", jobs=1)
    for name in ("resumed", "whole"):
        arena.match(GAME, "random", games=30, name=name, jobs=1)
    games = list(arena.export("whole"))
    assert games == list(arena.export("resumed"))
    assert len({game["scores"][0] for game in games}) == 30
    assert arena.verify("whole")


def test_chance_that_no_seed_reaches_is_announced(walk, capsys):
    walk("def reward(self, action): return np.random.default_rng().random()")
    arena.match(GAME, "random", games=2, jobs=1)
    assert "its runs will not repeat" in capsys.readouterr().err


@pytest.mark.parametrize(("words", "size"), [("gymnasium.Space(dtype=str)", 2), ("Text(20)", 22)])
def test_a_dict_with_words_in_it_plays(walk, words, size):
    walk(
        f"observation_space = Dict(mission={words}, place=Walk.observation_space)",
        "def seen(self): return {'mission': 'walk on!', 'place': super().seen()}",
    )
    arena.match(GAME, lambda turn: int(turn.observation[size - 2] == 2), games=1, jobs=1)
    assert next(arena.export())["actions"] == [0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("def reset(self): return self.seen()", "old Gym API.*reset must take seed"),
        ("def reset(self, **options): return np.zeros(2)", "old Gym API.*reset must return"),
        ("def step(self, action): return self.seen(), 0, True, {}", "old Gym API.*step must"),
        ("def seen(self): return np.zeros(1)", r"shape \(1,\), but its observation_space says"),
        ("def seen(self): return np.zeros(2) if self.steps < 3 else 0.0", r"shape \(\)"),
        ("def seen(self): return np.full(2, np.nan if self.steps == 3 else 0)", "holds nan"),
        ("def reward(self, action): return np.inf", "reward is inf"),
    ],
)
def test_what_it_hands_over_is_checked(walk, member, message):
    walk(member)
    with pytest.raises(arena.ArenaError, match=message):
        arena.match(GAME, lambda turn: int(turn.observation[0] > 1), games=2, jobs=1)
    assert [run["games"] for run in arena.listing("runs")] in ([], [0])


def test_a_mask_is_used_whatever_other_keys_lie_beside_it(folder, cli, monkeypatch):
    source = """
        import pettingzoo
        from gymnasium.spaces import Dict, Discrete
        from pettingzoo.classic.tictactoe import tictactoe
        from pettingzoo.utils import BaseWrapper

        class Timed(BaseWrapper):
            def observation_space(self, agent):
                return Dict(**super().observation_space(agent), clock=Discrete(2))

            def observe(self, agent):
                return {**super().observe(agent), "clock": 0}

        pettingzoo.register("aec", "timed-v0", entry_point=lambda: Timed(tictactoe.env()))
    """
    (folder / "timed.py").write_text(textwrap.dedent(source))
    cli("match", "pettingzoo:timed:timed-v0", "random", "--games", 20, "--jobs", 1)
    for game in arena.export():
        assert len(set(game["actions"])) == len(game["actions"]) >= 5
