import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import arena
from party_games import party

SHORT_OF_ONE = """
from dataclasses import replace

from party_games import bids


def game(eliminates: bool = False, team: bool = False):
    def legal(state, mask):
        mask[1:] = True

    return replace(bids(eliminates=eliminates, team=team), legal=legal)
"""


def highest(turn):
    return 2


@pytest.fixture
def no_zero(folder):
    """Bids, in which 0 is illegal."""
    (folder / "no_zero.py").write_text(SHORT_OF_ONE)
    return "no_zero.py"


@pytest.mark.filterwarnings("ignore:Observation", "ignore:The observation", "ignore:Environment")
@pytest.mark.parametrize("game", ["snakes", "pursuit", party("bids", "players=8")])
def test_pettingzoos_parallel_tests_pass(game):
    parallel_api_test(arena.pettingzoo_parallel_env(game), num_cycles=100)
    parallel_seed_test(lambda: arena.pettingzoo_parallel_env(game), num_cycles=20)
    api_test(arena.pettingzoo_env(game), num_cycles=20)


def test_a_parallel_environment_replays_a_watched_game():
    (line,) = arena.watch("snakes", "mcts:simulations=10", "random", text=True)
    env, actions, total = arena.pettingzoo_parallel_env("snakes"), iter(line["actions"]), 0
    _, infos = env.reset(seed=line["seed"])
    while env.agents:
        chosen = {agent: next(actions) for agent in env.agents if infos[agent]["acting"]}
        seen, rewards, terminated, _, infos = env.step(chosen)
        total += np.array([*rewards.values()])
        assert all(seen[name]["action_mask"].any() == infos[name]["acting"] for name in seen)
    assert total.tolist() == line["scores"]
    assert all(terminated.values())
    assert next(actions, None) is None


def test_a_slip_plays_no_part_of_a_tick():
    env = arena.pettingzoo_parallel_env(party("bids"))
    env.reset()
    with pytest.raises(arena.InputError, match="needs an action for player_2"):
        env.step({"player_0": 2, "player_1": 2})
    with pytest.raises(arena.InputError, match="7 is not in"):
        env.step({"player_0": 2, "player_1": 2, "player_2": 7})
    _, rewards, *_ = env.step({"player_0": 0, "player_1": 1, "player_2": 2})
    assert [*rewards.values()] == [0, 1, 2]
    with pytest.raises(arena.InputError, match="played in turns"):
        arena.pettingzoo_parallel_env("connect4")


def test_no_agent_learns_a_held_choice():
    def known_after(choice):
        env = arena.pettingzoo_env("snakes", render_mode="ansi")
        env.reset(seed=0)
        env.step(choice)
        return [env.observe(agent) for agent in env.agents], env.rewards, env.infos, env.render()

    assert all(data_equivalence(known_after(0), known_after(choice)) for choice in (1, 2, 3))


def test_the_opponent_takes_every_other_seat_and_the_learner_each_in_turn():
    envs = arena.gym_vector_env(party("bids", "players=5"), 40, highest)
    envs.reset(seed=0)
    seen, rewards, *_ = envs.step(np.ones(40, int))
    assert (np.sort(seen) == [1, 2, 2, 2, 2]).all()
    assert set(seen.argmin(axis=1)) == set(range(5))
    assert (rewards == 1).all()


def test_a_bot_has_a_process_for_each_seat(folder):
    source = "seats = set()\ndef choose(turn):\n    seats.add(turn.player)\n    return len(seats)\n"
    (folder / "counter.py").write_text(source)
    with arena.gym_env(party("bids"), "counter.py", seat=1) as env:
        env.reset()
        assert env.step(0)[0].tolist() == [1, 0, 1]


@pytest.mark.parametrize("eliminates", [False, True])
def test_a_learner_that_forfeits_comes_last_in_the_finished_game(no_zero, eliminates):
    env = arena.gym_env(no_zero, highest, seat=1, eliminates=eliminates)
    env.reset(seed=0)
    seen, reward, terminated, _, info = env.step(0)
    assert (seen[0], seen[2], terminated, info["illegal"]) == (6, 6, True, True)
    assert reward == seen[1] < 6
    assert (reward == 0) == eliminates


def test_a_team_that_forfeits_keeps_its_score(no_zero):
    env = arena.gym_env(no_zero, highest, seat=0, team=True)
    env.reset()
    assert env.step(1)[1] == 5
    assert env.step(0)[1:3] == (0, True)
