"""Pong, through ale-py."""

import json

import pytest
from PIL import Image

import arena

pytest.importorskip("ale_py")


def test_pong_plays_verifies_and_prints_only_its_result(cli, monkeypatch):
    monkeypatch.setenv("ARENA_COMPILE", "0")
    done = cli("match", "atari:pong,max_steps=120", "random", "--games", 2, "--jobs", 1, "--json")
    assert (json.loads(done.stdout)["games"], done.stderr) == (2, "")
    assert all(line["scores"][0] < 0 for line in arena.export())
    assert arena.verify().passed


def test_a_seed_is_the_same_game_in_pixels_and_in_memory_and_on_a_used_console():
    def play(environment, seed):
        seen = [environment.reset(seed=seed)[0], *(environment.step(i % 6) for i in range(100))]
        return seen[0].shape, seen[-1][0].tobytes(), [step[1] for step in seen[1:]]

    pixels, memory = (arena.gym_env(f"atari:Pong,observation={each}") for each in ("pixels", "ram"))
    seen, read = play(pixels, 1), play(memory, 1)
    assert (seen[0], read[0]) == ((1, 84, 84), (128,))
    assert seen[2] == read[2] != [0] * 100
    assert play(memory, 2) != read == play(memory, 1)


def test_pong_is_drawn():
    arena.watch("atari:Pong,max_steps=20", "random", gif="pong.gif")
    with Image.open("pong.gif") as gif:
        assert gif.n_frames > 5


def test_a_mistyped_game():
    with pytest.raises(arena.InputError, match="did you mean 'SpaceInvaders'"):
        arena.match("atari:spaceinvader", "random")
