import json
from pathlib import Path

import numpy as np
import pytest

import arena
from arena_games.flappy import flappy, rules

RECORDING = Path(__file__).parents[1] / "data" / "ple_flappy.jsonl"
EPISODES = [json.loads(line) for line in RECORDING.read_text().splitlines()]


def started(**options):
    game = arena.Game(flappy(**options))
    game.compiled = False
    return game, arena.start_states(game, np.array([1]))[0]


@pytest.mark.parametrize("episode", EPISODES, ids=range(len(EPISODES)))
def test_matches_the_original_frame_for_frame(episode, monkeypatch):
    tops = iter(episode["gap_tops"])
    monkeypatch.setattr(rules, "_draw_top", lambda state: next(tops))
    game, state = started(pipe_gap=episode["pipe_gap"], crash_reward=-5)
    seen, scores = np.zeros((len(episode["observations"]), 8)), [0]
    game.observe(state, seen[0])
    for action, out in zip(episode["actions"], seen[1:], strict=True):
        assert not state["done"]
        game.step(state, int(action))
        game.observe(state, out)
        scores.append(state["score"][0])
    np.testing.assert_allclose(seen, episode["observations"], atol=0.001)
    assert np.diff(scores).tolist() == episode["rewards"]
    assert state["done"] == episode["dead"]


@pytest.mark.parametrize(
    ("y", "pipe_x", "crashes"),
    [
        *[(0, 300, True), (1, 300, False), (380, 300, False), (381, 300, True)],
        *[(100, 60, True), (101, 60, False), (176, 60, False), (177, 60, True)],
        *[(50, 31, False), (50, 32, True), (50, 99, True), (50, 100, False)],
    ],
)
def test_edges(y, pipe_x, crashes):
    game, state = started()
    state["y"], state["pipe_x"][0], state["pipe_top"][0] = y, pipe_x, 100
    game.step(state, 0)
    assert state["done"] == crashes


def test_a_pipe_scores_even_in_the_frame_of_a_crash():
    game, state = started()
    state["y"], state["pipe_x"][0], state["pipe_top"][0] = 50, 83, 100
    game.step(state, 0)
    assert state["done"]
    assert state["score"][0] == 1


@pytest.mark.parametrize(("gap", "highest", "lowest"), [(100, 25, 192), (125, 31, 180)])
def test_gaps_cover_their_whole_range(gap, highest, lowest):
    tops = arena.start_states(arena.Game(flappy(gap)), np.arange(3000))["pipe_top"]
    assert np.unique(tops).tolist() == list(range(highest, lowest + 1))


def test_the_pipe_cap_is_a_limit_and_not_an_ending():
    arena.match("flappy:max_pipes=50", "scripted", games=4)
    for line in arena.export():
        assert (line["ending"], line["scores"], line["stats"]) == ("limit", [50], {"pipes": 50})


def test_pixels_show_the_bird_and_the_pipes():
    game, state = started(observation="pixels")
    state["pipe_x"][0] = 200
    frame = game.blank_observations(1)[0]
    game.observe(state, frame)
    assert np.unique(frame).tolist() == [0, 128, 255]
    assert np.argwhere(frame[0] == 255).mean(axis=0) == pytest.approx((42, 9), abs=1)
