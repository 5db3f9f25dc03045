"""Arena's games as Gymnasium and PettingZoo environments."""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, seed_test

import arena
import arena_games
from toy_games import toy

BRIDGES = {"atari", "gym", "kaggle", "openspiel", "pettingzoo", "ple", "referee"}
GAMES = [spec.name for spec in arena_games.arena_games() if spec.name not in BRIDGES]
SEVERAL_SEATS = {"connect4", "tictactoe", "othello", "snakes", "pursuit"}


def first_legal(turn):
    return turn.legal[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", [*GAMES, toy("aim")])
def test_gymnasiums_checker_passes(game):
    check_env(arena.gym_env(game, "random" if game in SEVERAL_SEATS else None))


@pytest.mark.filterwarnings("ignore:Observation", "ignore:The observation")
@pytest.mark.parametrize("game", [*GAMES, toy("dice_duel"), toy("again"), toy("aim")])
def test_pettingzoos_tests_pass(game):
    api_test(arena.pettingzoo_env(game), num_cycles=100)
    seed_test(lambda: arena.pettingzoo_env(game), num_cycles=50)


def test_an_environment_replays_a_stored_game_from_its_seed():
    arena.match("2048", "random", games=2, jobs=1)
    for line in arena.export():
        env = arena.gym_env("2048")
        env.reset(seed=line["seed"])
        steps = [env.step(action) for action in line["actions"]]
        assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]
        assert sum(step[1] for step in steps) == line["scores"][0]
        assert steps[-1][4]["stats"] == line["stats"]


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("flappy", None),
        ("2048", None),
        ("tictactoe", "random"),
        (toy("aim"), None),
        (toy("counter"), None),
        (toy("dice_duel"), first_legal),
    ],
)
def test_the_vector_environment_equals_gymnasiums_own_batching(game, opponent):
    ours = arena.gym_vector_env(game, 5, opponent)
    theirs = gymnasium.vector.SyncVectorEnv([lambda: arena.gym_env(game, opponent)] * 5)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3))
    ours.action_space.seed(0)
    kept = []
    for _ in range(120):
        actions = ours.action_space.sample()
        kept.append((ours.step(actions), theirs.step(actions)))
    for (*outcome, info), (*expected, expected_info) in kept:
        assert data_equivalence(outcome, expected, exact=True)
        assert data_equivalence(info, {key: expected_info[key] for key in info})
    assert sum((step[2] | step[3]).sum() for step, _ in kept) > 5


def test_only_the_games_in_a_reset_mask_restart():
    envs = arena.gym_vector_env(toy("counter"), 3)
    envs.reset()
    envs.step([0, 0, 0])
    seen, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert seen.ravel().tolist() == [1, 0, 1]


def test_a_time_limit_truncates_and_shows_the_true_last_observation():
    env = arena.gym_env(toy("counter"))
    env.reset()
    *_, (seen, _, terminated, truncated, _) = [env.step(0) for _ in range(3)]
    assert (seen[0], terminated, truncated) == (3, False, True)


@pytest.mark.parametrize("seat", [0, 1])
def test_the_learner_sees_its_own_side_even_at_the_end(seat):
    env = arena.gym_env("connect4", first_legal, seat=seat)
    seen, _ = env.reset(seed=0)
    assert seen.sum() == seat
    for _ in range(4 - seat):
        seen, reward, terminated, _, _ = env.step(6)
    assert (reward, terminated) == (1 - 2 * seat, True)
    assert (seen[0, :, 6].sum(), seen[1, :, 0].sum()) == (4 - seat, 3 + seat)


def test_the_seat_varies_with_the_seed():
    seen, _ = arena.gym_vector_env("connect4", 200, "random").reset(seed=0)
    assert 70 < seen.sum() < 130


def test_an_illegal_move_forfeits_and_says_so():
    env = arena.gym_env("tictactoe", first_legal, seat=0)
    env.reset()
    *_, info = env.step(4)
    assert np.flatnonzero(info["action_mask"] == 0).tolist() == [0, 4]
    assert np.array_equal(env.action_masks(), info["action_mask"])
    _, reward, terminated, _, info = env.step(4)
    assert (reward, terminated, info["illegal"]) == (-1, True, True)

    both = arena.pettingzoo_env("tictactoe")
    both.reset()
    both.step(4)
    both.step(4)
    assert both.rewards == {"player_0": 1, "player_1": -1}
    assert both.infos["player_1"]["illegal"]


def test_each_pettingzoo_agent_observes_from_its_own_side(uncompiled):
    env = arena.pettingzoo_env("connect4", rows=4)
    env.reset()
    env.step(3)
    first, second = env.observe("player_0"), env.observe("player_1")
    assert first["observation"][0, 3, 3] == second["observation"][1, 3, 3] == 1
    assert (first["action_mask"].sum(), second["action_mask"].sum()) == (0, 7)


def test_a_bot_file_can_be_the_opponent(folder):
    (folder / "ann.py").write_text("def choose(turn): return turn.legal[-1]")
    with arena.gym_env("tictactoe", "ann.py", seat=1) as env:
        for _ in range(2):
            assert env.reset()[0][1, 2, 2] == 1
    with pytest.raises(arena.InputError, match="SyncVectorEnv"):
        arena.gym_vector_env("tictactoe", 2, "ann.py")


def test_a_failing_opponent_is_an_error_and_no_win():
    env = arena.gym_env("tictactoe", lambda turn: 99, seat=1)
    with pytest.raises(arena.ArenaError, match="the opponent failed: returned 99"):
        env.reset()


def test_all_three_render_the_game_in_hand():
    single = arena.gym_env("2048", render_mode="rgb_array")
    turns = arena.pettingzoo_env("2048", render_mode="rgb_array")
    vector = arena.gym_vector_env("2048", 2, render_mode="rgb_array")
    single.reset(seed=1), turns.reset(seed=1), vector.reset(seed=0)
    frame, (other, same) = single.render(), vector.render()
    assert (frame.dtype, frame.shape[2]) == (np.uint8, 3)
    assert np.array_equal(frame, same)
    assert np.array_equal(frame, turns.render())
    assert not np.array_equal(frame, other)


def test_gymnasium_makes_a_game_by_its_id():
    script = """if True:
        import gymnasium
        env = gymnasium.make("arena.gym:arena/Flappy-v0", pipe_gap=125)
        seen, _ = env.reset(seed=0)
        envs = gymnasium.make_vec("arena/Connect4-v0", 8, opponent="random")
        print(seen[4] - seen[3], type(envs).__name__, envs.reset()[0].shape)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "125.0 GameVectorEnv (8, 2, 6, 7)\n", done.stderr


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: arena.gym_env("connect4"), "name an opponent"),
        (lambda: arena.gym_env("flappy", "random"), "takes no opponent"),
        (lambda: arena.gym_env("flappy", pipe_gpa=1), "did you mean 'pipe_gap'"),
        (lambda: arena.gym_env("connect4", "random", seat=2), r"seat should be one of \[0, 1\]"),
        (lambda: arena.gym_vector_env("flappy", 0), "num_envs should be from 1 to"),
        (lambda: arena.pettingzoo_env("flappy", render_mode="rgb"), "render_mode should be"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(arena.InputError, match=message):
        make()


@pytest.mark.parametrize("actions", [[0, 2], [0, -1], [0, 0.5], [0], 0])
def test_an_action_outside_the_space_is_refused_and_plays_nothing(actions):
    envs = arena.gym_vector_env(toy("counter"), 2)
    envs.reset()
    with pytest.raises(arena.InputError, match=r"is not in Discrete\(2\)|takes 2 actions"):
        envs.step(actions)
    assert envs.step(np.array([True, False]))[0].ravel().tolist() == [1, 1]


def test_pettingzoo_env_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(arena.InputError, match=r"pip install \"game-ai-arena\[pettingzoo\]\""):
        arena.pettingzoo_env("connect4")


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "libraries.md").read_text()
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL)[:3]:
        exec(example, {})


def test_a_vector_environment_takes_a_list_with_some_seeds_left_out():
    envs = arena.gym_vector_env("2048", 2)
    both, _ = envs.reset(seed=[1, 2])
    first, _ = envs.reset(seed=[1, None])
    assert np.array_equal(first[0], both[0])
    assert not np.array_equal(first[1], both[1])
